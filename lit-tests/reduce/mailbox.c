// A reduction's variable reaches the kernel through pinned host memory, unless the program can tell.
//
// RUN: %host-ir sm_90 %s | FileCheck %s --check-prefix=HOST
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -O3 -gline-tables-only %s -o %t
// RUN: env LIBOMPTARGET_INFO=32 %t 2>&1 | FileCheck %s --implicit-check-not=Name=direct
// RUN: env LIBOMPTARGET_INFO=32 OMPFORGE_COPY_RESULTS=1 %t 2>&1 | FileCheck %s --check-prefix=COPIED
// RUN: %sim-run gfx90a -O1 %s

#include "../Inputs/expect.h"

#define SUM(...) PRAGMA(omp target teams distribute parallel for num_teams(3) thread_limit(8) __VA_ARGS__)
enum { N = 100, TOTAL = N * (N - 1) / 2 };

// HOST-LABEL: define {{.*}} @scalars(
// HOST:       call {{.*}} @ompforge_{{.*}}_mailbox_take(
// HOST:       call i32 @__tgt_target_kernel(
// HOST:       call {{.*}} @ompforge_{{.*}}_mailbox_return(
// COPIED:     from device to host, {{.*}} Name=direct
void scalars(int start) {
  long direct_sum = start;
  char direct_most = 3;
  // REMARK: mailbox.c:[[@LINE+1]]:{{.*}} the total goes straight to host memory, {{.*}} [OF126]
  SUM(reduction(+ : direct_sum) reduction(max : direct_most))
  for (int i = 0; i < N; i++) direct_sum += i, direct_most = i > direct_most ? i : direct_most;
  EXPECT(direct_sum == start + TOTAL && direct_most == N - 1);
}

void section(void) {
  int direct[5] = {1, 2, 3, 4, 5};
  SUM(reduction(+ : direct[2 : 2]))
  for (int i = 0; i < N; i++) direct[2 + i % 2]++;
  EXPECT(direct[1] == 2 && direct[2] == 53 && direct[3] == 54 && direct[4] == 5);
}

// The total stays on the device until the data region ends.
// CHECK: from device to host, {{.*}} Name=mapped
void already_mapped(void) {
  int mapped = 1;
#pragma omp target data map(tofrom : mapped)
  {
    mapped = -1;
    SUM(reduction(+ : mapped))
    for (int i = 0; i < N; i++) mapped += i;
    EXPECT(mapped == -1);
  }
  EXPECT(mapped == 1 + TOTAL);
}

// An implicit map takes what is there.
void partly_mapped(void) {
  int parts[4] = {0};
#pragma omp target data map(tofrom : parts[2 : 1])
#pragma omp target
#pragma omp teams distribute parallel for num_teams(2) reduction(+ : parts[2 : 1])
  for (int i = 0; i < N; i++) parts[2]++;
  EXPECT(parts[2] == N);
}

// The pointer finds the variable among the launch's maps.
// CHECK: from device to host, {{.*}} Name=aliased
void second_name(void) {
  int aliased = 1, *alias = &aliased;
  SUM(map(tofrom : aliased) reduction(+ : aliased))
  for (int i = 0; i < N; i++) aliased += alias != NULL;
  EXPECT(aliased == 1 + N);
}

// HOST-LABEL: define {{.*}} @only_sent(
// HOST-NOT:   _mailbox_
// HOST:       {{^}}}
void only_sent(void) {
  int kept = 1;
  SUM(map(to : kept) reduction(+ : kept))
  for (int i = 0; i < N; i++) kept += i;
  EXPECT(kept == 1);
}

// CHECK: from device to host, {{.*}} Name=deferred
void not_waited_for(void) {
  int deferred = 1;
  SUM(reduction(+ : deferred) map(tofrom : deferred) nowait)
  for (int i = 0; i < N; i++) deferred += i;
#pragma omp taskwait
  EXPECT(deferred == 1 + TOTAL);
}

// Every team reads this one, which would be slow across the bus.
#pragma omp declare reduction(least : int : omp_out = omp_in < omp_out ? omp_in : omp_out)                   \
    initializer(omp_priv = omp_orig)
// CHECK: from device to host, {{.*}} Name=read_by_all
void initialized_from_original(void) {
  int read_by_all = 7;
  // REMARK-NOT: mailbox.c:[[@LINE+1]]:{{.*}} [OF126]
  SUM(reduction(least : read_by_all))
  for (int i = 0; i < N; i++) read_by_all = i + 9 < read_by_all ? i + 9 : read_by_all;
  EXPECT(read_by_all == 7);
}

void on_device(int device) {
  int direct = 1;
  SUM(reduction(+ : direct) device(device))
  for (int i = 0; i < N; i++) direct += i;
  EXPECT(direct == 1 + TOTAL);
}

// A launch that finds the mailbox taken copies its variable.
void from_many_threads(void) {
#pragma omp parallel for num_threads(4)
  for (int start = 0; start < 40; start++) {
    int contended = start;
    SUM(reduction(+ : contended))
    for (int i = 0; i < N; i++) contended += i;
    EXPECT(contended == start + TOTAL);
  }
}

int main(void) {
  scalars(5), scalars(6), section(), already_mapped(), second_name(), only_sent(), not_waited_for();
  initialized_from_original(), on_device(omp_get_num_devices() - 1), on_device(omp_get_initial_device());
  partly_mapped(), from_many_threads();
}
