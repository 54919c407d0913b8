// A team's variable-length array lives in the launch's scratch memory, not on the device heap.
//
// RUN: %device-ir sm_90 %s | FileCheck %s --implicit-check-not=__kmpc --implicit-check-not=malloc
// RUN: %sim-run sm_90,gfx90a %s
//
// CHECK: define {{.*}} @__omp_offloading

int main(int count, char **arguments) {
  enum { ROWS = 9 };
  int length = 70 + count, out[ROWS], wrong = 0;
#pragma omp target teams distribute map(from : out)
  for (int row = 0; row < ROWS; row++) {
    int line[length];
#pragma omp parallel for
    for (int i = 0; i < length; i++) line[i] = row * i;
    out[row] = line[1] + line[length - 1];
  }
  for (int row = 0; row < ROWS; row++) wrong += out[row] != row * length;
  return wrong;
}
