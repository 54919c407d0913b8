// Bounds and strides do not wrap when the number of iterations is close to the counter's limit.
//
// RUN: %remarks gfx90a %s | FileCheck %s
// RUN: %sim-run sm_90 %s

// CHECK-COUNT-3: needs no OpenMP runtime [OF100]

#include "../Inputs/expect.h"
#include <limits.h>

// The optimizer turns a chunk into its length, so only the chunks take time.
#define COUNT(type, n, chunk)                                                                                \
  {                                                                                                          \
    volatile type bound = n;                                                                                 \
    type limit = bound;                                                                                      \
    unsigned long count = 0;                                                                                 \
    PRAGMA(omp target parallel for num_threads(5) schedule(chunk) reduction(+ : count))                      \
    for (type i = 0; i < limit; i++) count++;                                                                \
    EXPECT(count == n);                                                                                      \
  }
#define CHUNKS(kind, size) kind, size

int main(void) {
  COUNT(int, INT_MAX, CHUNKS(static, 1 << 29))
  COUNT(unsigned, UINT_MAX, CHUNKS(static, 1 << 30))
  COUNT(unsigned, UINT_MAX, static)
}
