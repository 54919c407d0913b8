// A template's kernel in a stock object and in a rewritten one are two kernels, so that NVIDIA's linker cannot
// pair one's code with the other's launch configuration.
//
// DEFINE: %{flags} = --offload-arch=sm_80 -O3
// RUN: %stock-cxx %{flags} -c %s -o %t.stock.o -DMAIN
// RUN: %cxx %{flags} -c %s -o %t.rewritten.o
// RUN: %cxx %{flags} %t.stock.o %t.rewritten.o -o %t
// RUN: %ompforge report --json %t | grep -o '"__omp_offloading_.*"' | sort -u | FileCheck %s
// RUN: %ompforge sim --stock clang++ -fopenmp %{flags} -c %s -o %t.stock.o -DMAIN
// RUN: %ompforge sim clang++ -fopenmp %{flags} -c %s -o %t.rewritten.o
// RUN: %ompforge sim clang++ -fopenmp %{flags} %t.rewritten.o %t.stock.o -o %t && %t

// CHECK-DAG: __omp_offloading_{{[0-9a-f]+}}_{{[0-9a-f]+}}__Z5count
// CHECK-DAG: __omp_offloading_{{[g-zG-Z]+}}_{{[0-9a-f]+}}__Z5count
// No other object can have this one.
// CHECK-DAG: __omp_offloading_{{[0-9a-f]+}}_{{[0-9a-f]+}}__Z9elsewhere

#include "../Inputs/expect.h"

enum { N = 200, BINS = 70 };

template <class T> T count() {
  T bins[BINS] = {}, total = 0;
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(32) reduction(|| : bins)
  for (int i = 0; i < N; i++) bins[i % BINS] = bins[i % BINS] || i % BINS < 7;
  for (T bin : bins) total += bin;
  return total;
}

int elsewhere();

#ifdef MAIN
int main() { EXPECT(count<int>() == 7 && elsewhere() == 8); }
#else
int elsewhere() {
  int one = 0;
#pragma omp target map(from : one)
  one = 1;
  return count<int>() + one;
}
#endif
