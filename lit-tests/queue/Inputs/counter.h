// A counter on the device. In the simulator the host can peek at it, and so see whether a kernel has run.
#pragma once
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif
extern int *counter, *device_counter, bumps;

// From stock.c, which the plugin does not compile.
int stock_has_run(void);
int stock_has_run_after(void (*callback)(void));
void stock_map_counter(void);
#ifdef __cplusplus
}
#endif

#define BUMP                                                                                                           \
  _Pragma("omp target teams distribute parallel for") for (int i = 0; i < 1; i++) counter[i]++;                        \
  bumps++

// Only a plain load, which does not drain.
__attribute__((noinline, unused)) static int has_run(void) { return *device_counter == bumps; }

#define SAY(name, has_run) printf("%s: %s\n", name, (has_run) ? "ran" : "queued")
// A kernel's first launch always waits.
#define AFTER(name, ...)                                                                                               \
  do {                                                                                                                 \
    int ran = 0;                                                                                                       \
    for (int round = 0; round < 3; round++) {                                                                          \
      __VA_ARGS__;                                                                                                     \
    }                                                                                                                  \
    SAY(name, ran);                                                                                                    \
  } while (0)
