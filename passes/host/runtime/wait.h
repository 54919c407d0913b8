// How the host waits for an NVIDIA GPU.
//
// libomptarget has the driver put the thread to sleep, and waking takes longer than a short kernel. It calls the
// driver through a table of pointers. The two calls that wait are routed through functions that first poll the
// stream for a while. The driver's own wait always follows, so errors stay the driver's.
#pragma once
#include "loader.h"

enum { NOT_READY = 600, MEMORY_TYPE = 2, FOR_ALL_CONTEXTS = 1 };
// Beyond this, waking up adds about a hundredth to the wait.
static const double BRIEF_SECONDS = 0.005;

struct {
  bool is_claimed;
  double seconds;
  int (*query)(void *stream);
  int (*synchronize)(void *stream);
  int (*copy_to_host)(void *to, uint64_t from, size_t bytes, void *stream);
  int (*pointer_attributes)(unsigned count, int *attributes, void **values, void *pointer);
  int (*pin)(void *start, size_t bytes, unsigned flags);
} polling;

// Pinned memory through which one small copy at a time goes. A larger one takes longer than waking up.
struct {
  _Alignas(4096) char bytes[256 << 10];
  bool is_taken, is_pinned;
} staging;

// Returns whether the stream's work has ended, and ended well.
static bool poll(void *stream) {
  double start = omp_get_wtime();
  int status;
  do
    status = polling.query(stream);
  // The clock may be set back.
  while (status == NOT_READY && __builtin_fabs(omp_get_wtime() - start) < polling.seconds);
  return status == 0;
}

static int poll_and_synchronize(void *stream) {
  poll(stream);
  return polling.synchronize(stream);
}

// If it cannot be pinned, it stays taken.
static bool take_staging(void) {
  if (__atomic_exchange_n(&staging.is_taken, true, __ATOMIC_ACQUIRE))
    return false;
  if (!staging.is_pinned)
    staging.is_pinned = !polling.pin(staging.bytes, sizeof staging.bytes, FOR_ALL_CONTEXTS);
  return staging.is_pinned;
}

// Asking for a single attribute would be an error, which compute-sanitizer reports.
static bool is_pageable(void *pointer) {
  unsigned type = 0;
  return !polling.pointer_attributes(1, &(int){MEMORY_TYPE}, &(void *){&type}, pointer) && !type;
}

// A copy into pageable memory sleeps inside the driver, for the kernel and then for itself. Any other does not wait.
static int poll_and_copy(void *to, uint64_t from, size_t bytes, void *stream) {
  if (!is_pageable(to) || !poll(stream) || bytes > sizeof staging.bytes || !take_staging())
    return polling.copy_to_host(to, from, bytes, stream);
  int status = polling.copy_to_host(staging.bytes, from, bytes, stream);
  if (!status)
    status = poll_and_synchronize(stream);
  if (!status)
    __builtin_memcpy(to, staging.bytes, bytes);
  __atomic_store_n(&staging.is_taken, false, __ATOMIC_RELEASE);
  return status;
}

// libomp takes the value in either case, with blanks around it.
static char wait_policy(void) {
  const char *policy = getenv("OMP_WAIT_POLICY");
  while (policy && (*policy == ' ' || *policy == '\t'))
    policy++;
  return policy ? *policy | ('a' - 'A') : 0;
}

// Follows each launch. It changes nothing if the driver is not loaded, or if another library, or a recorder,
// is in libomptarget's table already.
void poll_before_sleeping(void) {
  if (__atomic_load_n(&polling.is_claimed, __ATOMIC_RELAXED) ||
      __atomic_exchange_n(&polling.is_claimed, true, __ATOMIC_RELAXED))
    return;
  struct process process = read_process();
  const struct object *driver = &process.driver;
  // The table must not point into a library that `dlclose` can take away.
  if (!process.keeps_runtime || wait_policy() == 'p')
    return;
  polling.seconds = wait_policy() == 'a' ? __builtin_inf() : BRIEF_SECONDS;
  polling.query = exported_function(driver, "cuStreamQuery");
  polling.synchronize = exported_function(driver, "cuStreamSynchronize");
  polling.copy_to_host = exported_function(driver, "cuMemcpyDtoHAsync_v2");
  polling.pointer_attributes = exported_function(driver, "cuPointerGetAttributes");
  polling.pin = exported_function(driver, "cuMemHostRegister_v2");

  void **synchronize = only_pointer_to(polling.synchronize, &process.offload);
  void **copy_to_host = only_pointer_to(polling.copy_to_host, &process.offload);
  if (!polling.query || !polling.pointer_attributes || !polling.pin || !synchronize || !copy_to_host)
    return;
  __atomic_store_n(synchronize, poll_and_synchronize, __ATOMIC_RELEASE);
  __atomic_store_n(copy_to_host, poll_and_copy, __ATOMIC_RELEASE);
}
