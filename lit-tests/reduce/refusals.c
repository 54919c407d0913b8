// Reductions that cannot move by shuffles stay with the runtime.
//
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF100
// RUN: %raw-ir gfx90a %s | %opt-twice -passes=omp-reduce | FileCheck %s

// CHECK-COUNT-2: call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(

int join(int, int);
#pragma omp declare target(join)
#pragma omp declare reduction(join : int : omp_out = join(omp_out, omp_in))

void unknown_combiner(int n, int total) {
  // REMARK: refusals.c:[[@LINE+1]]:{{.*}} has a combiner that may use the runtime{{.*}} [OF207]
#pragma omp target parallel for reduction(join : total)
  for (int i = 0; i < n; i++) total += i;
}

typedef struct {
  long count, rest[512];
} Large;
#pragma omp declare reduction(add : Large : omp_out.count += omp_in.count)

void large_structure(int n, Large total) {
  // REMARK: refusals.c:[[@LINE+1]]:{{.*}} has over 4096 bytes of items that are not arrays{{.*}} [OF207]
#pragma omp target parallel for reduction(add : total)
  for (int i = 0; i < n; i++) total.count++;
}
