// A template's kernel takes its shared memory once, however many objects hold a copy of it.
//
// RUN: %cxx --offload-arch=sm_90 -O2 --offload-device-only -S %s -o - | FileCheck %s --check-prefix=PTX
// RUN: %cxx --offload-arch=sm_90 -O2 -c %s -o %t.first.o
// RUN: %cxx --offload-arch=sm_90 -O2 -c %s -o %t.second.o -Dmain=second
// RUN: %cxx --offload-arch=sm_90 -O2 %t.first.o %t.second.o -o %t
// RUN: %ompforge report --json %t | FileCheck %s
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"

// PTX-DAG: .weak .shared {{.*}}_shared_32000_{{[0-9]+}}_0[32000]
// CHECK:   "shared": 3{{[0-9][0-9][0-9][0-9],}}
template <class T> void count(T *bins) {
#pragma omp target teams distribute parallel for reduction(+ : bins[ : 8000]) num_teams(2)
  for (int i = 0; i < 100; i++) bins[i % 4 * 2000]++;
}

// Two kernels use this one, so it belongs to neither.
// PTX-DAG: {{^}}.shared {{.*}}of_both
static int *table() {
  static int of_both[4];
#pragma omp allocate(of_both) allocator(omp_pteam_mem_alloc)
  return of_both;
}

template <int Step> static int through_shared_memory(int index) {
  int result;
#pragma omp target map(from : result)
  {
    for (int i = 0; i < 4; i++) table()[i] = Step * i;
    result = table()[index];
  }
  return result;
}

int main() {
  static int bins[8000];
  count(bins);
  EXPECT(bins[0] == 25 && bins[6000] == 25);
  EXPECT(through_shared_memory<2>(3) == 6 && through_shared_memory<5>(1) == 5);
  return 0;
}
