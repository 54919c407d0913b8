// A variable behind a pointer takes the mailbox, unless the device reaches it in another way too.
//
// RUN: %ompforge sim clang -fopenmp --offload-arch=sm_90 -O3 -gline-tables-only %s -o %t
// RUN: env LIBOMPTARGET_INFO=32 %t > %t.log 2>&1
// RUN: FileCheck %s --implicit-check-not=Name=direct < %t.log
// RUN: %sim-run gfx90a %s

#include "../Inputs/expect.h"

#define SUM(...) PRAGMA(omp target teams distribute parallel for num_teams(3) thread_limit(8) __VA_ARGS__)
enum { N = 100 };

long energy;
#pragma omp declare target(energy)

void add_to(long *direct) {
  SUM(reduction(+ : direct[0 : 1]))
  for (int i = 0; i < N; i++) direct[0]++;
}

struct tally {
  long count, *report;
};

static void add(struct tally *out, const struct tally *in) {
  out->count += in->count;
  if (out->report) *out->report = out->count;
}
#pragma omp declare reduction(add : struct tally : add(&omp_out, &omp_in)) initializer(omp_priv = {0, 0})

// CHECK: from device to host, {{.*}} Name=attached
void holds_a_pointer(void) {
  long report = -1;
  struct tally attached = {0, &report};
  SUM(map(tofrom : attached, attached.report[0 : 1]) reduction(add : attached))
  for (int i = 0; i < N; i++) attached.count++;
  EXPECT(attached.count == N && report == N && attached.report == &report);
}

int main(void) {
  // No construct has run yet, but the variable counts as mapped.
  add_to(&energy);
  EXPECT(energy == 0);
#pragma omp target update from(energy)
  EXPECT(energy == N);

  long local = 1;
  add_to(&local);
  EXPECT(local == 1 + N);
  holds_a_pointer();
}
