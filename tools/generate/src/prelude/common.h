// Generated OpenMP programs. Run with seeds to compare those programs with their serial versions.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef unsigned long long u64;
typedef struct { char tag; long at, gap; } Cursor;

#pragma omp begin declare target
static u64 mix(u64 a, u64 b) { a = a * 0x9E3779B97F4A7C15ull + b + 1; return a ^ a >> 29; }
__attribute__((noinline)) static void *escape(void *pointer) { return pointer; }
#pragma omp end declare target

// The first 64 words of `out` hold the line of a failed EXPECT, then inputs. `z` is a zero that the compiler cannot see.
#define EXPECT(condition) if (!(condition)) out[0] = __LINE__
#define INPUT(index) out[1 + (index) % 61]
#define serial_get_thread_num() 0
#define serial_get_num_threads() 1
#define serial_get_max_threads() 1
#define serial_get_thread_limit() 1
#define serial_get_team_num() 0
#define serial_get_num_teams() 1
#define serial_alloc(size, allocator) ((size) ? malloc(size) : 0)
#define serial_free(memory, allocator) free(memory)
