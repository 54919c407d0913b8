// An atomic floating-point maximum or minimum reads first, and writes only if it has to.
//
// RUN: %device-ir sm_90,gfx90a %s | FileCheck %s
// RUN: %sim-run-rewritten 2 sm_90,gfx90a %s

static double high[2] = {-1, 1000}, low = 99, last;

// CHECK-LABEL: define {{.*}}_relaxed_
// CHECK:       [[OLD:%.*]] = load atomic double, {{.*}} monotonic
// CHECK-NEXT:  fcmp oge double [[OLD]],
// CHECK:       atomicrmw fmax
// CHECK:       fcmp ole double
// CHECK:       atomicrmw fmin
void relaxed(void) {
#pragma omp target teams distribute parallel for map(high, low)
  for (int i = 0; i < 300; i++) {
    double value = i * 7 % 300;
#pragma omp atomic compare
    if (high[i % 2] < value) { high[i % 2] = value; }
#pragma omp atomic compare
    if (value < low) { low = value; }
  }
}

// Its write may publish others.
// CHECK-LABEL: define {{.*}}_ordered_
// CHECK-NOT:   load atomic
// CHECK:       atomicrmw fmax
void ordered(void) {
#pragma omp target teams distribute parallel for map(last)
  for (int i = 0; i < 300; i++) {
    double value = i;
#pragma omp atomic compare seq_cst
    if (last < value) { last = value; }
  }
}

int main(void) {
  relaxed(), ordered();
  return high[0] != 298 || high[1] != 1000 || low != 0 || last != 299;
}
