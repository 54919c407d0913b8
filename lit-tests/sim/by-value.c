// A struct passed by value is read where it lies, which may be shared memory.
// RUN: %sim-run sm_90 %s -O0 | FileCheck %s
// CHECK: PASS

#include <stdio.h>
typedef struct { unsigned char r, g, b; } Colour;
static Colour blend(Colour a, Colour b) { return (Colour){a.r + b.r, a.g ^ b.g, a.b > b.b ? a.b : b.b}; }
#pragma omp declare reduction(blend : Colour : omp_out = blend(omp_out, omp_in))
int main(void) {
  Colour c[2] = {0};
#pragma omp target teams distribute reduction(blend : c)
  for (int i = 0; i < 13; i++) c[1].r++;
  puts(c[1].r == 13 ? "PASS" : "FAIL");
}
