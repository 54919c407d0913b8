// What compiled host code calls wherever it might see that a kernel has not ended. src/drains/ emits the calls.
//
// A function may return with work queued only if its caller has promised to see to the drain. Calls between
// programs and shared libraries never promise that, and so all of this state is each one's own.
#pragma once
#include "service.h"

// For so many checks after its last launch a thread keeps making promises, so that its next launch can stay queued.
enum { PATIENCE = 0xfff, ONE_THREAD = PATIENCE + 1 };

// While this is zero, compiled code makes no checks. It counts the threads that have launched or promised since
// they last drained. Its low bits keep the checks going for a while after that, and any thread uses those up.
uint32_t watch;

static _Thread_local struct {
  unsigned patience;
  bool is_watched, caller_drains;
  // A signal's handler, or the program's own `malloc`, may come to a check in the middle of the runtime.
  bool is_busy;
  // Counts the times that unknown code may have run.
  uint64_t drains;
  enum { NO_TRIAL, ON_TRIAL, REFUSED } task;
} host_thread;

static void start_watching(void) {
  if (!host_thread.is_watched)
    __atomic_add_fetch(&watch, ONE_THREAD, __ATOMIC_RELAXED);
  host_thread.is_watched = true;
}

static void count_check(void) {
  uint32_t seen = __atomic_load_n(&watch, __ATOMIC_RELAXED);
  if (seen & PATIENCE)
    __atomic_compare_exchange_n(&watch, &seen, seen - 1, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  host_thread.patience -= host_thread.patience > 0;
}

static void drain_for(enum observer observer) {
  if (!__atomic_load_n(&watch, __ATOMIC_RELAXED) || !enter_once(&host_thread.is_busy))
    return;
  if (host_thread.is_watched) {
    host_thread.is_watched = host_thread.caller_drains = false, host_thread.drains++;
    service->drain(observer);
    __atomic_or_fetch(&watch, host_thread.patience, __ATOMIC_RELAXED);
    __atomic_sub_fetch(&watch, ONE_THREAD, __ATOMIC_RELAXED);
  }
  count_check();
  leave(&host_thread.is_busy);
}

void drain(void) { drain_for(ANY_OBSERVER); }

void drain_for_taskwait(void) { drain_for(TASKWAIT); }

// Comes before a call of a function that is known to drain for itself.
void before_aware_call(void) {
  if (!__atomic_load_n(&watch, __ATOMIC_RELAXED) || !host_thread.patience)
    return drain();
  if (!enter_once(&host_thread.is_busy))
    return;
  start_watching();
  host_thread.patience--, host_thread.caller_drains = true;
  leave(&host_thread.is_busy);
}

// The linker leaves `marker` null unless the plugin compiled a function of the callee's name.
void before_call(bool (*marker)(const void *callee), const void *callee) {
  if (__atomic_load_n(&watch, __ATOMIC_RELAXED) && host_thread.patience && marker && marker(callee))
    before_aware_call();
  else
    drain();
}

// Comes before an access to memory between regions that keep their arrays on the device; see held.h.
void touch(uintptr_t start, uint64_t bytes, int32_t writes) {
  if (!host_thread.is_watched || !host_thread.patience)
    return drain();
  if (!enter_once(&host_thread.is_busy))
    return;
  host_thread.patience--;
  service->touch(start, bytes, writes);
  leave(&host_thread.is_busy);
}

void release_arrays(void) { touch(0, -1, true); }

// Asked once, on entry to a function.
int32_t caller_drains(void) {
  bool does = host_thread.caller_drains;
  host_thread.caller_drains = false;
  return does;
}

static void note_launch(void) {
  start_watching();
  host_thread.patience = PATIENCE;
}

// Comes before a call that may leave arrays on the device, so that even the first one gets a promise.
void expect_launch(void) {
  if (service && !host_thread.is_busy)
    note_launch();
}

// Returns whether the region is taken care of. If not, the caller hands it to libomptarget.
int32_t launch(struct site *site, void *place, int64_t device, int32_t teams, int32_t threads, void *region,
               struct arguments *arguments, int32_t keeps_maps) {
  struct request request = {site, place, device, teams, threads, region, arguments, keeps_maps};
  if (!service || !enter_once(&host_thread.is_busy))
    return false;
  bool is_on_trial = host_thread.task == ON_TRIAL;
  bool has_run = is_on_trial ? service->launch_task(&request) : service->launch(&request);
  if (is_on_trial)
    host_thread.task = has_run ? NO_TRIAL : REFUSED;
  note_launch();
  leave(&host_thread.is_busy);
  return has_run || is_on_trial;
}

// The program is about to ask libomptarget for a report of every launch.
void stop_queueing(void) {
  if (service)
    service->stop();
}
