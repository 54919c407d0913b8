// `omp_target_memset` on the device itself. libomptarget fills a buffer on the host and uploads it.
#pragma once
#include "service.h"

void *omp_target_memset(void *start, int value, size_t bytes, int device);

// Below this, the upload takes no longer than a second call.
enum { SMALLEST_FILL = 64 << 10 };

// A drain has come before. libomptarget sets the first byte, and with that finds the device's context or
// reports what is wrong.
void *fill(void *start, int32_t value, uint64_t bytes, int32_t device) {
  bool is_done = service && bytes >= SMALLEST_FILL && omp_target_memset(start, value, 1, device) &&
                 service->fill((uintptr_t)start, value, bytes);
  return is_done ? start : omp_target_memset(start, value, bytes, device);
}
