// Every built-in operator and arithmetic type, on values that a wrong identity would spoil.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90,gfx90a %s -latomic
// RUN: %sim-run sm_90 %s -latomic -O0

// CHECK: [OF120]
// CHECK: [OF121]
// CHECK: needs no OpenMP runtime [OF100]

#include "../Inputs/expect.h"

#define ITEMS(X)                                                                                             \
  X(+, signed char, small_sum, 3, small_sum += i % 50 == 0)                                                  \
  X(+, double _Complex, complex_sum, 1, complex_sum += __builtin_complex(1.0 * i, -2.0 * i))                 \
  X(+, __int128, wide_sum, 1, wide_sum += (__int128)i << 60)                                                 \
  X(-, short, difference, 9, difference -= i % 3)                                                            \
  X(*, unsigned long, product, 3, product *= 2 * i + 1)                                                      \
  X(*, float, power, 3, power *= i % 40 ? 1 : 2)                                                             \
  X(&, unsigned, common, ~1u, common &= ~(2u << i % 9))                                                      \
  X(|, unsigned short, bits, 1, bits |= 2 << i % 9)                                                          \
  X(^, long, parity, 7, parity ^= 2654435761L * i)                                                           \
  X(&&, _Bool, all, 1, all = all && i >= 0)                                                                  \
  X(&&, int, all_but_one, 1, all_but_one = all_but_one && i != 200)                                          \
  X(||, char, none, 0, none = none || i < 0)                                                                 \
  X(||, double, one, 0, one = one || i == 200)                                                               \
  X(min, int, least, 9000, least = 1000 - i < least ? 1000 - i : least)                                      \
  X(min, double, least_real, 9000, least_real = i + 0.5 < least_real ? i + 0.5 : least_real)                 \
  X(max, long, most, -9000, most = i - 1000 > most ? i - 1000 : most)                                        \
  X(max, float, most_real, -9000, most_real = -1.f - i > most_real ? -1.f - i : most_real)

#define DECLARE(operator, type, name, start, update) type name = start;
#define CLAUSE(operator, type, name, start, update) reduction(operator : name)
#define UPDATE(operator, type, name, start, update) update;
#define COMPARE(operator, type, name, start, update)                                                         \
  {                                                                                                          \
    type reduced = name;                                                                                     \
    name = start;                                                                                            \
    for (int i = 0; i < n; i++) update;                                                                      \
    EXPECT(reduced == name);                                                                                 \
  }
#define EXPANDED_PRAGMA(...) PRAGMA(__VA_ARGS__)

void check(int n) {
  ITEMS(DECLARE)
  EXPANDED_PRAGMA(omp target teams distribute parallel for num_teams(3) thread_limit(70) ITEMS(CLAUSE))
  for (int i = 0; i < n; i++) {
    ITEMS(UPDATE)
  }
  ITEMS(COMPARE)
}

int main(void) { check(0), check(1), check(500); }
