// std::complex sums, across teams and inside one team, in both precisions.
//
// RUN: %sim-run-rewritten 4 sm_90,gfx90a %s

#include "Inputs/verdict.h"
#include <complex>

template <class T> static long check() {
  using Z = std::complex<T>;
#pragma omp declare reduction(zsum : Z : omp_out += omp_in) initializer(omp_priv = Z())
  constexpr int R = 19, C = 531;
  Z all(1, -2), want_all = all, row[R];
#pragma omp target teams distribute parallel for reduction(zsum : all)
  for (int i = 0; i < R * C; i++) all += Z(i % 9, -(i % 4));
#pragma omp target teams distribute map(from : row)
  for (int r = 0; r < R; r++) {
    Z z(r, 1);
#pragma omp parallel for reduction(zsum : z)
    for (int c = 0; c < C; c++) z += Z((r * C + c) % 9, -((r * C + c) % 4));
    row[r] = z;
  }
  long wrong = 0;
  for (int r = 0; r < R; r++) {
    Z z;
    for (int c = 0; c < C; c++) z += Z((r * C + c) % 9, -((r * C + c) % 4));
    wrong += row[r] != z + Z(r, 1);
    want_all += z;
  }
  return wrong + (all != want_all);
}

int main() { return verdict(check<float>() + check<double>()); }
