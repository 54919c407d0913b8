// What src/geometry.rs wants to know of the card that a launch goes to.
#pragma once
#include "driver.h"

// A device keeps its first answer, so that its reductions keep their order. Without NVIDIA's driver that is the
// `described` number.
uint64_t processors(int64_t device, uint64_t described) {
  static int known[MOST_DEVICES];
  device = device == DEFAULT_DEVICE ? omp_get_default_device() : device;
  if (!driver.device_attribute || device < 0 || device >= MOST_DEVICES)
    return described;
  int count = __atomic_load_n(&known[device], __ATOMIC_RELAXED);
  if (!count) {
    count = driver.device_attribute(&count, PROCESSOR_COUNT, device) || !count ? -1 : count;
    __atomic_store_n(&known[device], count, __ATOMIC_RELAXED);
  }
  return count > 0 ? count : described;
}
