// A module without GPU code or launches is left alone, even if it uses OpenMP.
//
// RUN: clang -fopenmp -O2 -S -emit-llvm %s -o %t.stock.ll
// RUN: clang -fopenmp -O2 -S -emit-llvm %s -o - -fpass-plugin=%plugin | diff %t.stock.ll -
// RUN: opt -S %t.stock.ll -o %t.printed.ll
// RUN: %opt -passes=ompforge -S %t.stock.ll | diff %t.printed.ll -

double sum(const double *a, int n) {
  double total = 0;
#pragma omp teams distribute parallel for reduction(+ : total)
  for (int i = 0; i < n; i++) total += a[i];
  return total;
}
