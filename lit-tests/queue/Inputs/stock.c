// Stands for a library that uses device pointers on a stream of its own.
#include "counter.h"

int *counter, *device_counter, bumps;

int stock_has_run(void) { return *device_counter == bumps; }

int stock_has_run_after(void (*callback)(void)) { return callback(), stock_has_run(); }

void stock_map_counter(void) {
  int device = omp_get_default_device();
  counter = calloc(1, sizeof *counter);
  device_counter = omp_target_alloc(sizeof *counter, device);
  *device_counter = 0;
  omp_target_associate_ptr(counter, device_counter, sizeof *counter, 0, device);
}
