// Each level of a recursion has its own locals. LLVM's openmp-opt would give them one place in shared memory.
//
// RUN: %remarks gfx90a %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

struct link {
  struct link *up;
  int value, room[200];
};

static int descend(struct link *up, int depth) {
  struct link here = {up, depth};
  if (depth < 0) free(up);
  if (depth) return descend(&here, depth - 1) + here.value;
  return up->value + up->up->value;
}

int main(int count, char **arguments) {
  int out[4];
#pragma omp target teams distribute num_teams(2)
  // CHECK: recursion-in-one-thread.c:[[@LINE+1]]:{{.*}} a recursion outside a parallel region {{.*}} [OF208]
  for (int i = 0; i < 4; i++) out[i] = descend(0, 2 + count);
  for (int i = 0; i < 4; i++) EXPECT(out[i] == 9);
}
