// Long arrays with every built-in operator. Elements that no iteration touches keep their values.
//
// RUN: %remarks gfx90a %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s

// CHECK-COUNT-12: needs no OpenMP runtime [OF100]

#include "../Inputs/expect.h"

enum { LENGTH = 260, USED = 7, N = 200 };

#define REDUCE(operator, type, start, update)                                                                \
  {                                                                                                          \
    type a[LENGTH], reduced[LENGTH];                                                                         \
    for (int k = 0; k < LENGTH; k++) a[k] = start;                                                           \
    PRAGMA(omp target teams distribute parallel for reduction(operator : a) num_teams(3) thread_limit(35))   \
    for (int i = 0; i < N; i++) update;                                                                      \
    for (int k = 0; k < LENGTH; k++) reduced[k] = a[k], a[k] = start;                                        \
    for (int i = 0; i < N; i++) update;                                                                      \
    for (int k = 0; k < LENGTH; k++) EXPECT(reduced[k] == a[k]);                                             \
  }
#define A a[i % USED]

int main(void) {
  REDUCE(+, unsigned char, 3, A += i)
  REDUCE(+, float, 3, A -= i)
  REDUCE(*, unsigned, 3, A *= 2 * i + 1)
  REDUCE(&, unsigned long, ~1ul, A &= ~(2ul << i % 50))
  REDUCE(|, short, 1, A |= 2 << i % 9)
  REDUCE(^, int, 7, A ^= i * i)
  REDUCE(&&, int, 1, A = A && i != 100)
  REDUCE(||, int, 0, A = A || i == 100)
  REDUCE(min, unsigned, 4000000000u, A = 3000000000u - i < A ? 3000000000u - i : A)
  REDUCE(min, double, 9000, A = __builtin_fmin(A, 1000 - i))
  REDUCE(max, int, -9000, if (i - 1000 > A) A = i - 1000)
  REDUCE(max, float, -9000, A = -1.f - i > A ? -1.f - i : A)
}
