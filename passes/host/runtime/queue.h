// Each device's queue: one stream, on which kernels run in the order of their regions.
#pragma once
#include "graphs.h"
#include "wait.h"

// A thread's launches are queued on a shared device once it has made so many with no other thread in between.
// That many times more are needed after each time that the queue has held another thread up.
enum { LAUNCHES_ALONE = 16 };
// A result that takes longer than this gains nothing from being polled in memory.
static const double TICKET_SECONDS = 0.0002;

// Pinned memory that the GPU writes.
struct signals {
  // The mark of the last kernel to start.
  uint32_t running;
  // The parameters of which it would like to know that they lie apart.
  uint64_t separate;
  _Alignas(64) uint32_t ticket;
};
_Static_assert(offsetof(struct signals, separate) == SEPARATE_OFFSET, "kernels write it there");

struct queue {
  struct queue *next;
  void *context, *stream;
  // Null if the driver would not make the queue.
  struct signals *signals;
  bool reaches_pageable_memory;
  // How many threads have work on it that they have not waited for.
  int32_t debtors;
  // How many blocks have been freed, and their sizes, each as its highest bit.
  uint64_t frees, freed_classes;
  uint64_t large_copy_bytes;
  // One copy at a time has the stage.
  bool is_staging;
  struct stage *stage;

  // It guards the rest.
  bool is_locked;
  const void *last_thread;
  uint64_t launches_alone, launches_needed;
  // Whether two threads have ever used the device. Then a mapping can end at any time, unless a region holds it.
  bool is_shared;
  struct kernel *kernels;
  struct runs runs;
  bool has_asked_for_pool;
  void *pool;

  // Only the thread that has a device to itself uses these.
  uint32_t last_ticket;
  struct scratch *scratch, *large_scratch;
  struct descriptors *descriptors;
};

static struct {
  bool is_locked;
  struct queue *first;
} queues;

// The queue on which this thread has work that it has not waited for. Its address stands for the thread.
static _Thread_local struct queue *pending;

// Null unless the program is being profiled.
static void (*report_wait)(double seconds);

static struct queue *make_queue(void *context) {
  struct queue *queue = allocate(sizeof *queue);
  int device, reaches_pageable_memory;
  void *signals;
  queue->context = context, queue->last_thread = &pending, queue->launches_needed = LAUNCHES_ALONE;
  if (!driver.current_device(&device) &&
      !driver.device_attribute(&reaches_pageable_memory, REACHES_PAGEABLE_MEMORY, device) &&
      !driver.create_stream(&queue->stream, NON_BLOCKING_STREAM) &&
      !driver.allocate_pinned(&signals, sizeof(struct signals), FOR_ALL_CONTEXTS)) {
    queue->signals = __builtin_memset(signals, 0, sizeof(struct signals));
    queue->reaches_pageable_memory = reaches_pageable_memory;
  }
  return queue;
}

// The context must be the current one.
static struct queue *queue_of(void *context) {
  lock(&queues.is_locked);
  struct queue *queue = queues.first;
  while (queue && queue->context != context)
    queue = queue->next;
  if (!queue)
    queue = make_queue(context), queue->next = queues.first, queues.first = queue;
  unlock(&queues.is_locked);
  return queue;
}

// No kernel starts after one has failed, so the last to start is the one.
static _Noreturn void fail(const struct queue *queue, int status) {
  const char *problem = "unknown error", *label = "a target region";
  uint32_t running = __atomic_load_n(&queue->signals->running, __ATOMIC_RELAXED) & ~MARK_OF_DEPENDENT;
  for (const struct kernel *kernel = queue->kernels; kernel; kernel = kernel->next_of_queue)
    label = kernel->mark == running ? kernel->label : label;
  driver.describe_error(status, &problem);
  dprintf(2, "ompforge: %s failed: %s\nompforge: its launch was queued; set %s=1 to stop at the launch itself\n", label,
          problem, NO_QUEUE_VARIABLE);
  abort();
}

static void check(const struct queue *queue, int status) {
  if (status)
    fail(queue, status);
}

// With the lock held.
static void note_thread(struct queue *queue) {
  if (queue->last_thread != &pending)
    queue->last_thread = &pending, queue->is_shared = true, queue->launches_alone = 0;
}

// With the lock held. This thread owes no other queue a wait.
static void become_debtor(struct queue *queue) {
  if (!pending)
    pending = queue, __atomic_add_fetch(&queue->debtors, 1, __ATOMIC_SEQ_CST);
}

static void settle(void) {
  __atomic_sub_fetch(&pending->debtors, 1, __ATOMIC_SEQ_CST);
  pending = NULL;
}

static void flush(struct queue *queue) {
  lock(&queue->is_locked);
  check(queue, end_run(&queue->runs, queue->stream));
  unlock(&queue->is_locked);
}

static void wait_for(struct queue *queue) {
  flush(queue);
  check(queue, poll_and_synchronize(queue->stream));
}

static void end_wait(double start) {
  settle();
  if (report_wait)
    report_wait(omp_get_wtime() - start);
}

static void wait_for_pending(void) {
  if (!pending)
    return;
  double start = omp_get_wtime();
  wait_for(pending), end_wait(start);
}

// The same right after a launch, on a device that is not shared. Memory shows the end sooner than the driver does.
static void wait_for_result(struct queue *queue) {
  flush(queue);
  uint32_t *shown = &queue->signals->ticket, ticket = ++queue->last_ticket;
  double start = omp_get_wtime();
  if (polling_seconds && !driver.write_value(queue->stream, shown, ticket, 0))
    while (is_within(TICKET_SECONDS, start))
      if (__atomic_load_n(shown, __ATOMIC_ACQUIRE) == ticket)
        return end_wait(start);
  wait_for(queue), end_wait(start);
}

// Comes before anything that libomptarget does on the device outside the queue. It may free or reuse memory that
// a queued kernel needs, since that kernel's region has ended.
static void make_way(struct queue *queue) {
  lock(&queue->is_locked);
  note_thread(queue);
  bool has_work = __atomic_load_n(&queue->debtors, __ATOMIC_SEQ_CST);
  if (has_work && pending != queue && queue->launches_needed < UINT32_MAX)
    queue->launches_needed *= LAUNCHES_ALONE;
  unlock(&queue->is_locked);
  if (has_work)
    wait_for(queue);
}

// Queues are never removed.
static void wait_for_all_queues(void) {
  lock(&queues.is_locked);
  struct queue *first = queues.first;
  unlock(&queues.is_locked);
  for (struct queue *queue = first; queue; queue = queue->next)
    if (__atomic_load_n(&queue->debtors, __ATOMIC_SEQ_CST))
      wait_for(queue);
}
