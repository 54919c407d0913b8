// Inlining the targets of a pointer stops, although they lead back to their caller.
//
// RUN: %remarks gfx90a %s | FileCheck %s
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"

#pragma omp begin declare target
static int evaluate(const int *code);
static int number(const int *code) { return code[1]; }
static int negate(const int *code) { return -evaluate(code + 1); }
static int (*const operations[])(const int *) = {number, negate};
static int evaluate(const int *code) { return operations[code[0]](code); }
#pragma omp end declare target

int main(void) {
  int code[] = {1, 1, 1, 1, 1, 0, 5}, out[6];
  // CHECK: recursion-through-pointers.c:[[@LINE+1]]:{{.*}} keeps the runtime's state {{.*}} [OF100]
#pragma omp target teams distribute parallel for map(to : code) map(from : out)
  for (int i = 0; i < 6; i++) out[i] = evaluate(code + i);
  for (int i = 0; i < 6; i++) EXPECT(out[i] == (i % 2 ? 5 : -5));
}
