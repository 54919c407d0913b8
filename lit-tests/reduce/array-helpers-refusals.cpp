// Teams fold their own copies if a later fold could be told from theirs.
//
// RUN: %remarks sm_90 %s | FileCheck %s --implicit-check-not=OF127
// RUN: %sim-run-rewritten 4 sm_90 %s

#include "../Inputs/expect.h"

enum { LENGTH = 4100 };

struct Wiped {
  int value = 0;
  ~Wiped() { value = 0; }
};
#pragma omp declare reduction(add : Wiped : omp_out.value += omp_in.value)

void has_destructor(Wiped *sums) {
#pragma omp target teams distribute parallel for reduction(add : sums[:LENGTH]) thread_limit(2)
  for (int i = 0; i < 12; i++) sums[i % 2].value++;
}

struct Least {
  const int *at;
};
#pragma omp declare reduction(least : Least : omp_out = !omp_out.at || omp_in.at && *omp_in.at < *omp_out.at ? omp_in : omp_out) \
    initializer(omp_priv = Least{})

// The combiner reads what the team changes after the region.
long follows_pointers(Least *least) {
  int values[2] = {5, 3};
  long place;
#pragma omp target data map(least[:LENGTH], values)
  {
#pragma omp target teams reduction(least : least[:LENGTH]) thread_limit(2) map(values)
    if (omp_get_team_num() == 0) {
#pragma omp parallel for reduction(least : least[:LENGTH]) num_threads(2)
      for (int i = 0; i < 2; i++) least[0].at = &values[i];
      values[0] = values[1] = 0;
    }
#pragma omp target map(from : place) map(values)
    place = least[0].at - values;
  }
  return place;
}

// CHECK: array-helpers-refusals.cpp:[[#@LINE+2]]:{{.*}} [OF124]
void too_short(int *marks) {
#pragma omp target teams distribute parallel for reduction(+ : marks[:4000]) thread_limit(2)
  for (int i = 0; i < 12; i++) marks[i] += marks[i] == 0;
}

int main() {
  static Wiped sums[LENGTH];
  static Least least[LENGTH];
  static int marks[LENGTH];
  has_destructor(sums);
  too_short(marks);
  EXPECT(sums[1].value == 6 && follows_pointers(least) == 1 && marks[11] == 1);
}
