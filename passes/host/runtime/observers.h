// What compiled host code calls wherever it might see that a kernel has not ended. src/drains.rs emits the calls.
//
// A function may return with work queued only if its caller has said that it will see to the drain. Calls between
// programs and shared libraries never say so, and so all of this state is each one's own.
#pragma once
#include "service.h"

// A thread stays watched for so many checks after its last launch.
enum { PATIENCE = 4096 };

// While this is zero, compiled code calls nothing in this file but `launch`.
int32_t watched_threads;

static _Thread_local struct {
  unsigned patience;
  bool caller_drains;
  // Counts the times that unknown code may have run.
  uint64_t drains;
  enum { NO_TRIAL, ON_TRIAL, REFUSED } task;
} host_thread;

static void watch(void) {
  if (!host_thread.patience)
    __atomic_add_fetch(&watched_threads, 1, __ATOMIC_RELAXED);
  host_thread.patience = PATIENCE;
}

void drain(void) {
  if (!host_thread.patience)
    return;
  host_thread.caller_drains = false, host_thread.drains++;
  service->drain();
  if (!--host_thread.patience)
    __atomic_sub_fetch(&watched_threads, 1, __ATOMIC_RELAXED);
}

// Comes before a call of a function that is known to drain for itself.
void before_aware_call(void) {
  if (host_thread.patience > 1)
    host_thread.patience--, host_thread.caller_drains = true;
  else
    drain();
}

// The linker leaves `is_aware` null unless the plugin compiled the callee.
void before_call(bool (*is_aware)(void)) {
  if (host_thread.patience && is_aware && is_aware())
    before_aware_call();
  else
    drain();
}

// Asked once, on entry to a function.
int32_t caller_drains(void) {
  bool does = host_thread.caller_drains;
  host_thread.caller_drains = false;
  return does;
}

// Returns whether the region is taken care of. If not, the caller hands it to libomptarget.
int32_t launch(struct site *site, void *place, int64_t device, int32_t teams, int32_t threads, void *region,
               struct arguments *arguments) {
  struct request request = {site, place, device, teams, threads, region, arguments};
  if (host_thread.task == ON_TRIAL)
    host_thread.task = service->launch_task(&request) ? NO_TRIAL : REFUSED;
  else if (!service || !service->launch(&request))
    return false;
  watch();
  return true;
}

// The program is about to ask libomptarget for a report of every launch.
void stop_queueing(void) {
  if (service)
    service->stop();
}
