// Only names that ISO C reserves say what a function does. POSIX's are the program's own.
//
// RUN: %remarks gfx90a %s -w | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s %S/Inputs/library-names.c -foffload-lto -fno-builtin -w

#include "../Inputs/expect.h"

#pragma omp begin declare target
extern int calls;
void stat(double value);
double y1(double value);
int access(const char *path, int mode);
#pragma omp end declare target

#define BEFORE_A_REGION(call)                                                                                \
  PRAGMA(omp target teams num_teams(1) map(from : out)) {                                                    \
    call;                                                                                                    \
    PRAGMA(omp parallel for) for (int i = 0; i < 64; i++) out[i] = i;                                        \
  }

int main(int count, char **arguments) {
  int out[64];
  // CHECK: library-names.c:[[@LINE+1]]:{{.*}} 'stat' is called outside {{.*}} [OF200]
  BEFORE_A_REGION(stat(1))
  // CHECK: library-names.c:[[@LINE+1]]:{{.*}} 'y1' is called outside {{.*}} [OF200]
  BEFORE_A_REGION(out[0] = y1(count))
#pragma omp target update from(calls)
  EXPECT(calls == 2);
  // CHECK: library-names.c:[[@LINE+1]]:{{.*}} converted to SPMD
  BEFORE_A_REGION(free(malloc(count)))

#pragma omp target parallel for num_threads(64) schedule(static, 1) map(from : out)
  // CHECK: library-names.c:[[@LINE+1]]:{{.*}} [OF209]
  for (int i = 0; i < 64; i++) out[i] = access("", 1);
  for (int i = 0; i < 64; i++) EXPECT(out[i] == i + 1);
}
