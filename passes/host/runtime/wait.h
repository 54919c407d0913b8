// How the host waits for an NVIDIA GPU.
//
// libomptarget has the driver put the thread to sleep, and waking takes longer than a short kernel. So the stream
// is first polled for a while. The driver's own wait always follows, so errors stay the driver's.
#pragma once
#include "driver.h"

// Beyond this, waking up adds about a hundredth to the wait.
static const double BRIEF_SECONDS = 0.005;

static double polling_seconds;

// Pinned memory through which one small copy at a time goes. A larger one takes longer than waking up.
static struct {
  _Alignas(4096) char bytes[256 << 10];
  bool is_taken, is_pinned;
} staging;

// libomp takes the value in either case, with blanks around it.
static void read_wait_policy(void) {
  const char *policy = getenv("OMP_WAIT_POLICY");
  while (policy && (*policy == ' ' || *policy == '\t'))
    policy++;
  char letter = policy ? *policy | ('a' - 'A') : 0;
  polling_seconds = letter == 'p' ? 0 : letter == 'a' ? __builtin_inf() : BRIEF_SECONDS;
}

// The clock may be set back.
static bool is_within(double seconds, double start) { return __builtin_fabs(omp_get_wtime() - start) < seconds; }

// Returns whether the stream's work has ended, and ended well.
static bool poll(void *stream) {
  int status = NOT_READY;
  for (double start = omp_get_wtime(); status == NOT_READY && is_within(polling_seconds, start);)
    status = driver.query(stream);
  return status == 0;
}

static int poll_and_synchronize(void *stream) {
  poll(stream);
  return driver.synchronize(stream);
}

// If it cannot be pinned, it stays taken.
static bool take_staging(void) {
  if (__atomic_exchange_n(&staging.is_taken, true, __ATOMIC_ACQUIRE))
    return false;
  if (!staging.is_pinned)
    staging.is_pinned = !driver.pin(staging.bytes, sizeof staging.bytes, FOR_ALL_CONTEXTS);
  return staging.is_pinned;
}

// A copy into pageable memory sleeps inside the driver, for the kernel and then for itself. Any other does not wait.
static int poll_and_download(void *to, uint64_t from, size_t bytes, void *stream) {
  if (!is_memory_of_type(PAGEABLE_MEMORY, (uintptr_t)to) || !poll(stream) || bytes > sizeof staging.bytes ||
      !take_staging())
    return driver.download(to, from, bytes, stream);
  int status = driver.download(staging.bytes, from, bytes, stream);
  if (!status)
    status = poll_and_synchronize(stream);
  if (!status)
    __builtin_memcpy(to, staging.bytes, bytes);
  unlock(&staging.is_taken);
  return status;
}
