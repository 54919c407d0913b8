// `omp_alloc` serves the allocators of teams and threads from their own memory, and falls back to the heap.
//
// RUN: %device-ir sm_90 %s | FileCheck %s
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK --implicit-check-not=OF304
// RUN: %sim-run-rewritten 5 sm_90,gfx90a %s

#include "../Inputs/expect.h"

enum { N = 5000 };

static void reverse(int *row, int *work, int n) {
#pragma omp parallel
  {
#pragma omp for
    for (int c = 0; c < n; c++) work[c] = row[c];
#pragma omp for
    for (int c = 0; c < n; c++) row[c] = work[n - 1 - c];
  }
}

// CHECK-LABEL: define {{.*}}_constant_l
// CHECK-NOT:   {{@malloc|@omp_alloc}}
// CHECK:       addrspace(3)
// CHECK-NOT:   {{@malloc|@omp_alloc}}
// CHECK-LABEL: define {{.*}}_any_size_l
void constant(int *a) {
#pragma omp target teams distribute uses_allocators(omp_pteam_mem_alloc) map(a[:N])
  for (int r = 0; r < 4; r++) {
    // REMARK: allocators.c:[[#@LINE+1]]:{{.*}} up to 200 bytes from the team's own memory [OF304]
    int *work = omp_alloc(50 * sizeof *work, omp_pteam_mem_alloc);
    if (!work) continue;
    reverse(a + 50 * r, work, 50);
    omp_free(work, omp_pteam_mem_alloc);
  }
}

int any_size(int *a, int n) {
  int has_memory;
#pragma omp target uses_allocators(omp_cgroup_mem_alloc) map(a[:N]) map(from : has_memory)
  {
    // REMARK: allocators.c:[[#@LINE+1]]:{{.*}} and from the heap if it needs more [OF304]
    int *work = omp_alloc(n * sizeof *work, omp_cgroup_mem_alloc);
    has_memory = work != 0;
    reverse(a, work, n);
    omp_free(work, omp_null_allocator);
  }
  return has_memory;
}

void of_threads(int *a) {
#pragma omp target teams distribute parallel for uses_allocators(omp_thread_mem_alloc) map(a[:N])
  for (int i = 0; i < 90; i++) {
    // REMARK: allocators.c:[[#@LINE+1]]:{{.*}} the thread's own memory{{.*}} [OF304]
    int *own = omp_alloc((i + 1) * sizeof *own, omp_thread_mem_alloc);
    for (int j = 0; j <= i; j++) own[j] = j;
    a[i] = own[a[i] % (i + 1)] + own[i];
    omp_free(own, omp_thread_mem_alloc);
  }
}

// One call's blocks are alive together.
int several(int n) {
  int sum = 0;
#pragma omp target uses_allocators(omp_pteam_mem_alloc) map(sum)
  {
    int *blocks[8];
    for (int i = 0; i < n; i++) *(blocks[i] = omp_alloc(sizeof(int), omp_pteam_mem_alloc)) = i;
    for (int i = 0; i < n; i++) sum += *blocks[i], omp_free(blocks[i], omp_pteam_mem_alloc);
  }
  return sum;
}

// One thread's block outlives its region.
int handed_on(void) {
  int sum = 0;
#pragma omp target uses_allocators(omp_cgroup_mem_alloc) map(sum)
  {
    int *block;
#pragma omp parallel num_threads(4)
    if (omp_get_thread_num() == 3) *(block = omp_alloc(sizeof(int), omp_cgroup_mem_alloc)) = 7;
    sum = *block;
    omp_free(block, omp_cgroup_mem_alloc);
  }
  return sum;
}

int main(void) {
  static int a[N];
  for (int i = 0; i < N; i++) a[i] = i;
  constant(a);
  for (int i = 0; i < 200; i++) EXPECT(a[i] == i / 50 * 50 + 49 - i % 50), a[i] = i;
  EXPECT(any_size(a, N) && a[0] == N - 1 && any_size(a, 10) && a[0] == N - 10);
  EXPECT(!any_size(a, 0));
  for (int i = 0; i < 90; i++) a[i] = i;
  of_threads(a);
  for (int i = 0; i < 90; i++) EXPECT(a[i] == 2 * i);
  EXPECT(several(5) == 10 && handed_on() == 7);
}
