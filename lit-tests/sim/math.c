// NVIDIA's libdevice runs as compiled, inline assembly included. AMD's math calls go to the C library.
//
// RUN: %sim-run sm_90,gfx90a %s -O1 | FileCheck %s
// CHECK-COUNT-2: {{^}}0 wrong

#include <math.h>
#include <stdio.h>

#define UNARY(F) \
  F(sin) F(cos) F(tan) F(atan) F(exp) F(exp2) F(expm1) F(log) F(log2) F(log10) F(log1p) F(sqrt) F(cbrt) \
  F(tanh) F(erf) F(lgamma) F(floor) F(ceil) F(trunc) F(round) F(rint) F(fabs)
#define BINARY(F) F(pow) F(atan2) F(hypot) F(fmod) F(fmin) F(fmax) F(copysign)
#define NAME(name) #name, #name "f",
#define CALL_UNARY(name) *out++ = name(x), *out++ = name##f(x);
#define CALL_BINARY(name) *out++ = name(x, 1.75), *out++ = name##f(x, 1.75f);

static const char *names[] = {UNARY(NAME) BINARY(NAME)};
enum { RESULTS = sizeof names / sizeof *names };

static void evaluate(double x, double *out) { UNARY(CALL_UNARY) BINARY(CALL_BINARY) }

int main(void) {
  // The large ones take the slow paths of sin, cos and tan.
  double inputs[] = {0.125, 0.75, 2.5, 31.25, 1048576.5, 0x1.8p70}, got[RESULTS], want[RESULTS];
  int wrong = 0;
  for (int i = 0; i < sizeof inputs / sizeof *inputs; i++) {
    double x = inputs[i];
#pragma omp target map(from : got)
    evaluate(x, got);
    evaluate(x, want);
    for (int k = 0; k < RESULTS; k++) {
      if (got[k] == want[k] || fabs(got[k] / want[k] - 1) < (k % 2 ? 1e-6 : 2e-15)) continue;
      printf("%s(%g) is %.17g, not %.17g\n", names[k], x, got[k], want[k]);
      wrong++;
    }
  }
  printf("%d wrong\n", wrong);
}
