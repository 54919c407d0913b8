// Loops of every width, sign and step run each iteration once, also next to their type's limit.
//
// RUN: %remarks sm_90 %s | FileCheck %s
// RUN: %sim-run gfx90a %s

// CHECK-COUNT-10: [OF110]

#include "../Inputs/expect.h"
#include <limits.h>

enum { N = 1000 };
int hits[N];

// The volatile hides the bounds from clang.
#define LOOP(type, from, test, to, step)                                                                     \
  {                                                                                                          \
    volatile type bounds[] = {from, to};                                                                     \
    type first = bounds[0], limit = bounds[1];                                                               \
    PRAGMA(omp target teams distribute parallel for num_teams(3) thread_limit(20))                           \
    for (type i = first; i test limit; i step) hits[i > first ? i - first : first - i]++;                    \
    for (type i = first; i test limit; i step) hits[i > first ? i - first : first - i]--;                    \
    for (int i = 0; i < N; i++) EXPECT(hits[i] == 0);                                                        \
  }

int main(void) {
  LOOP(signed char, -100, <, 127, ++)
  LOOP(unsigned char, 255, >, 3, -= 4)
  LOOP(short, SHRT_MIN, <=, SHRT_MIN + 700, += 7)
  LOOP(int, INT_MAX - 900, <, INT_MAX, ++)
  LOOP(int, 400, >=, -400, -= 3)
  LOOP(unsigned, UINT_MAX - 900, !=, UINT_MAX, ++)
  LOOP(long, LONG_MAX - 900, <, LONG_MAX, += 9)
  LOOP(long, LONG_MIN + 900, >, LONG_MIN, --)
  LOOP(unsigned long, ULONG_MAX - 900, <, ULONG_MAX, += 2)
  LOOP(unsigned, 5, <, 5, ++)
}
