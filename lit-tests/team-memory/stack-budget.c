// Locals that stock clang keeps on the heap return to the stack only as far as a GPU's stack bears them.
//
// RUN: %raw-ir sm_90 %s | %opt-twice -passes=omp-team-memory > %t.ll
// RUN: FileCheck %s < %t.ll && FileCheck %s --check-prefix=LENT < %t.ll
// RUN: %sim-run sm_90,gfx90a %s

#include "../Inputs/expect.h"

struct view {
  int *first;
};

__attribute__((noinline)) static int last_of(struct view *view, int *work, int length, int seed) {
  view->first = work;
  for (int k = length % 97; k <= length; k += 97) view->first[k] = seed + k;
  return view->first[length];
}

#define WORKER(name, length)                                                                                 \
  static int name(struct view *view, int seed) {                                                             \
    int work[length + 1];                                                                                    \
    return last_of(view, work, length, seed);                                                                \
  }
WORKER(small, 99)
WORKER(large, 149999)

// CHECK-LABEL: define {{.*}}_sizes_l
// CHECK-NOT:   alloca [600000 x i8]
// CHECK:       {{^}}}
// CHECK-LABEL: define {{.*}} @small(
// CHECK:       alloca [400 x i8]
void sizes(void) {
  struct view views[2];
  int out[2];
#pragma omp target parallel for num_threads(2) map(from : out)
  for (int i = 0; i < 2; i++) out[i] = small(&views[i], i) + large(&views[i], i);
  EXPECT(out[0] == 150098 && out[1] == 150100);
}

WORKER(in_recursion, 499)

static int descend(struct view *view, int depth) {
  int work[128];
  int below = depth ? descend(view, depth - 1) : in_recursion(view, 0);
  return last_of(view, work, 127, below);
}

// CHECK-LABEL: define {{.*}} @descend(
// CHECK:       call {{.*}} @__kmpc_alloc_shared(i64 512)
// CHECK-LABEL: define {{.*}} @in_recursion(
// CHECK:       call {{.*}} @__kmpc_alloc_shared(i64 2000)
void recursion(int depth) {
  struct view views[2];
  int out[2];
#pragma omp target parallel for num_threads(2) map(from : out)
  for (int i = 0; i < 2; i++) out[i] = descend(&views[i], depth);
  EXPECT(out[0] == 499 + 127 * (depth + 1) && out[1] == out[0]);
}

// No address of these is kept, so stock clang has them on the stack too.
static int *advanced(int *values) { return values[0]++, values; }

// LENT-LABEL: define {{.*}} @only_lends(
// LENT:       alloca [64 x i8]
int only_lends(int *above, int depth) {
  int values[16] = {above[0]};
  return depth ? only_lends(advanced(values), depth - 1) + values[0] : 0;
}
#pragma omp declare target(only_lends)

int main(void) { sizes(), recursion(5); }
