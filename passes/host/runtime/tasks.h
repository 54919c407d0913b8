// Runs a brief `target nowait` at once, on the queue, where libomp would wake a helper thread for it.
// OpenMP lets any task run as soon as its dependences are met. src/tasks.rs emits the calls.
#pragma once
#include "observers.h"

// libomp's kmp_task_t, which the task's private variables follow.
struct task {
  void *shared;
  task_entry *entry;
  int32_t part;
  void *destructors, *priority;
};

// The value of `drains` at which libomp last held no task.
static _Thread_local uint64_t drains_without_tasks = -1;

static int32_t do_nothing(int32_t thread, void *task) { return 0; }

// A team of one thread runs each task when it is made, until the first that can outlive that gives it a task team.
// A new task shows whether there is one.
static bool has_no_earlier_task(void *place, int32_t thread) {
  if (drains_without_tasks == host_thread.drains)
    return true;
  enum { TIED = 1 };
  void *probe = __kmpc_omp_task_alloc(place, thread, TIED, sizeof(struct task), 0, do_nothing);
  __kmpc_omp_task_begin_if0(place, thread, probe);
  bool has_none = !__kmpc_omp_has_task_team(thread);
  __kmpc_omp_task_complete_if0(place, thread, probe);
  drains_without_tasks = has_none ? host_thread.drains : -1;
  return has_none;
}

// Returns whether the task, which libomp has not seen, is taken care of.
int32_t try_task(void *place, int32_t thread, task_entry *entry, struct task *task, int32_t has_dependences) {
  if (!service || !enter_once(&host_thread.is_busy))
    return false;
  note_launch();
  bool is_ready = !has_dependences || has_no_earlier_task(place, thread);
  leave(&host_thread.is_busy);
  if (!is_ready)
    return false;
  host_thread.task = ON_TRIAL, before_aware_call();
  entry(thread, task);
  bool has_run = host_thread.task != REFUSED;
  host_thread.task = NO_TRIAL;
  return has_run;
}

// Fills in the task that libomp has allocated.
void copy_task(struct task *to, const struct task *from, uint64_t bytes, uint64_t shared_bytes) {
  __builtin_memcpy(to + 1, from + 1, bytes - sizeof *to);
  if (shared_bytes)
    __builtin_memcpy(to->shared, from->shared, shared_bytes);
}
