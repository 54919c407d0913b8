// For an empty range clang's count of iterations wraps, which must not launch millions of blocks.
//
// RUN: env OMPFORGE_SIM_TRACE=1 %sim-run sm_90 %s 2>&1 | FileCheck %s

// CHECK: : {{[0-9]?[0-9]?[0-9]?[0-9]}} blocks of

int main(int count, char **arguments) {
  int ran = 0, length = -1 - count;
#pragma omp target teams distribute parallel for map(ran)
  for (int i = 0; i < length; i++) ran = 1;
  return ran;
}
