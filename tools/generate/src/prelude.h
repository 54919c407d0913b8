// Generated OpenMP programs. Run with a seed to compare that program with its serial version.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned long long u64;
typedef struct { double value; int at; } Best;
typedef struct { unsigned char r, g, b; } Colour;

#pragma omp begin declare target
static u64 mix(u64 a, u64 b) { a = a * 0x9E3779B97F4A7C15ull + b + 1; return a ^ a >> 29; }
__attribute__((noinline)) static void *escape(void *pointer) { return pointer; }
static Best better(Best a, Best b) { return a.value < b.value || (a.value == b.value && a.at < b.at) ? a : b; }
static Colour blend(Colour a, Colour b) { return (Colour){a.r + b.r, a.g ^ b.g, a.b > b.b ? a.b : b.b}; }
static long longer(long a, long b) { return a > b ? a : b; }
#pragma omp end declare target

#pragma omp declare reduction(better : Best : omp_out = better(omp_out, omp_in)) initializer(omp_priv = {1e300, 0})
#pragma omp declare reduction(blend : Colour : omp_out = blend(omp_out, omp_in))
#pragma omp declare reduction(longer : long : omp_out = longer(omp_out, omp_in)) initializer(omp_priv = omp_orig)

// The first 64 words of `out` hold the line of a failed EXPECT, then inputs. `z` is a zero that the compiler cannot see.
#define EXPECT(condition) if (!(condition)) out[0] = __LINE__
#define INPUT(index) out[1 + (index) % 61]
#define serial_get_thread_num() 0
#define serial_get_num_threads() 1
#define serial_get_team_num() 0
#define serial_get_num_teams() 1

typedef void Program(u64 *out, long size, int z);

static int compare(Program *offload, Program *serial, long size) {
  volatile int zero = 0;
  u64 *got = malloc(size * sizeof(u64)), *want = malloc(size * sizeof(u64));
  for (long i = 0; i < size; i++) got[i] = want[i] = i ? mix(i, size) : 0;
  serial(want, size, zero);
  offload(got, size, zero);
  if (got[0]) return printf("FAIL: the EXPECT on line %llu\n", got[0]), 1;
  for (long i = 0; i < size; i++)
    if (got[i] != want[i]) return printf("FAIL: out[%ld] is %llx, not %llx\n", i, got[i], want[i]), 1;
  return puts("PASS"), 0;
}
