// The lines where contraction could change a result, listed without turning the pass on.
//
// RUN: %remarks sm_90 %s -Rpass-analysis=ompforge | FileCheck %s --implicit-check-not=OF601
// RUN: %remarks gfx90a %s -Rpass-analysis=ompforge -ffp-contract=fast \
// RUN:   | FileCheck %s --check-prefixes=CHECK,FAST --implicit-check-not=OF601
// RUN: %remarks sm_90 %s -Rpass-analysis=ompforge -ffp-contract=off | not grep OF601

#pragma omp begin declare target
double sums(double a, double b, double c) {
  // CHECK: remarks.c:[[#@LINE+1]]:{{.*}} a product may be fused into this sum {{.*}} [OF601]
  double fused = a * b - c;
  double product = a * c;
  // FAST: remarks.c:[[#@LINE+1]]:{{.*}} [OF601]
  double later = product + b;
  return (fused + later) * c;
}
#pragma omp end declare target
