// How the host waits for an NVIDIA GPU.
//
// libomptarget has the driver put the thread to sleep, and waking takes longer than a short kernel. It calls the
// driver through a table of pointers. The two calls that wait are routed through functions that first poll the
// stream for a while, and then make the same call, so that results and errors stay the driver's.
#pragma once
#include "loader.h"

#define DRIVER "libcuda.so.1"

enum { NOT_READY = 600 };
// Beyond this, waking up adds about a hundredth to the wait.
static const double BRIEF_SECONDS = 0.005;

struct {
  bool is_claimed;
  double seconds;
  int (*query)(void *stream);
  int (*synchronize)(void *stream);
  int (*copy_to_host)(void *to, uint64_t from, size_t bytes, void *stream);
} polling;

static void poll(void *stream) {
  if (polling.query(stream) != NOT_READY)
    return;
  double start = omp_get_wtime();
  // The clock may be set back.
  while (polling.query(stream) == NOT_READY && __builtin_fabs(omp_get_wtime() - start) < polling.seconds) {
  }
}

static int poll_and_synchronize(void *stream) {
  poll(stream);
  return polling.synchronize(stream);
}

// A copy into pageable memory waits for the kernel inside the driver.
static int poll_and_copy(void *to, uint64_t from, size_t bytes, void *stream) {
  poll(stream);
  return polling.copy_to_host(to, from, bytes, stream);
}

// libomp takes the value in either case, with blanks around it.
static char wait_policy(void) {
  const char *policy = getenv("OMP_WAIT_POLICY");
  while (policy && (*policy == ' ' || *policy == '\t'))
    policy++;
  return policy ? *policy | ('a' - 'A') : 0;
}

static void route(void **pointer, void *through) {
  if (pointer)
    __atomic_store_n(pointer, through, __ATOMIC_RELEASE);
}

// Follows each launch. It changes nothing if the driver is not loaded, or if another library, or a recorder,
// is in libomptarget's table already.
void poll_before_sleeping(void) {
  if (__atomic_load_n(&polling.is_claimed, __ATOMIC_RELAXED) ||
      __atomic_exchange_n(&polling.is_claimed, true, __ATOMIC_RELAXED))
    return;
  void *driver = loaded_library(DRIVER);
  // The table must not point into a library that `dlclose` can take away.
  if (!driver || wait_policy() == 'p' || !search_objects(&polling).is_before_loader)
    return;
  polling.seconds = wait_policy() == 'a' ? __builtin_inf() : BRIEF_SECONDS;
  polling.query = find_symbol(driver, "cuStreamQuery");
  polling.synchronize = find_symbol(driver, "cuStreamSynchronize");
  polling.copy_to_host = find_symbol(driver, "cuMemcpyDtoHAsync_v2");

  struct object offload = search_objects(find_symbol(NULL, "__tgt_target_kernel")).holder;
  void **synchronize = only_pointer_to(polling.synchronize, &offload);
  if (!polling.query || !synchronize)
    return;
  route(only_pointer_to(polling.copy_to_host, &offload), poll_and_copy);
  route(synchronize, poll_and_synchronize);
}
