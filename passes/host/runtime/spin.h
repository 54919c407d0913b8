// The `spin` option: the driver itself polls, for as long as a kernel runs, as it does in CUDA programs.
#pragma once
#include "loader.h"

// A primary context always has MAP_HOST. It is not among the flags that one can ask for.
enum { SCHEDULE_SPIN = 1, SCHEDULE_MASK = 7, MAP_HOST = 8 };

static struct {
  bool is_claimed, is_found;
  int (*get_device)(int *device);
  int (*get_state)(int device, unsigned *flags, int *is_active);
  int (*set_flags)(int device, unsigned flags);
} contexts;

static bool find_context_calls(void) {
  if (!__atomic_exchange_n(&contexts.is_claimed, true, __ATOMIC_RELAXED)) {
    struct object driver = read_process().driver;
    contexts.get_device = exported_function(&driver, "cuCtxGetDevice");
    contexts.get_state = exported_function(&driver, "cuDevicePrimaryCtxGetState");
    contexts.set_flags = exported_function(&driver, "cuDevicePrimaryCtxSetFlags_v2");
    __atomic_store_n(&contexts.is_found, contexts.get_device && contexts.get_state && contexts.set_flags,
                     __ATOMIC_RELEASE);
  }
  return __atomic_load_n(&contexts.is_found, __ATOMIC_ACQUIRE);
}

// Follows each launch, which has made its device's context the current one. libomptarget asks for a sleeping
// wait when it first uses a device, so an earlier request would not last.
void always_spin(void) {
  int device, is_active;
  unsigned flags;
  if (find_context_calls() && !contexts.get_device(&device) && !contexts.get_state(device, &flags, &is_active) &&
      is_active && (flags & SCHEDULE_MASK) != SCHEDULE_SPIN)
    contexts.set_flags(device, (flags & ~(SCHEDULE_MASK | MAP_HOST)) | SCHEDULE_SPIN);
}
