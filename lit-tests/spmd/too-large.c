// A kernel whose callees would multiply when inlined is refused.
//
// RUN: %remarks gfx90a %s -O0 | FileCheck %s --implicit-check-not=OF100

#include <omp.h>

#define TEN(x) x x x x x x x x x x

static void hundred(volatile int *out) {
  TEN(TEN(out[0] += out[1] * out[2] + out[3];))
  out[4] = omp_get_level();
}

static void many(volatile int *out) { TEN(TEN(hundred(out); hundred(out); hundred(out);)) }

void run(int *out) {
  // CHECK: too-large.c:[[@LINE+1]]:{{.*}} it would grow past 200000 instructions{{.*}} [OF204]
#pragma omp target map(out[:5])
  many(out);
}
