// The three ways in which a region runs.
//
// - The first time, libomptarget runs it and waits. The runtime watches, and learns the kernel.
// - *Routed*: libomptarget maps its data and launches it, but on the queue.
// - *Direct*: its data is on the device and its shape is known, so the runtime launches it alone.
#pragma once
#include "held.h"
#include "mappers.h"
#include "overwritten.h"
#include "scratch.h"
#include "shapes.h"

enum { NO_WAIT = 1 };

static bool is_stopped;

// Another library's copy of observers.h does not know that this thread is in here.
static _Thread_local bool is_inside;

static _Thread_local struct {
  // Those that are not instant, since the last wait or region without `nowait`.
  unsigned queued;
  // Whether the host has had to wait for one where a helper thread would have let it go on.
  bool have_held_up;
} brief_tasks;

// The queue whose context is current and whose addresses this thread remembers.
static _Thread_local struct queue *entered;

static void drain_thread(void) {
  wait_for_pending();
  free_uploads();
  return_scratch();
  entered = NULL;
}

// From 1, so that no new kernel seems to have run since the last.
static _Thread_local uint64_t drains = 1;

static void drain_unless_inside(enum observer observer) {
  if (!enter_once(&is_inside))
    return;
  brief_tasks.have_held_up |= pending && brief_tasks.queued && observer != TASKWAIT;
  brief_tasks.queued = 0, drains++;
  wait_for_pending();
  release_all();
  drain_thread();
  leave(&is_inside);
}

static void touch_unless_inside(uintptr_t start, uint64_t bytes, bool writes) {
  if (!held.count || !enter_once(&is_inside))
    return;
  release_touched((struct section){start, bytes}, writes);
  leave(&is_inside);
}

static void stop(void) { __atomic_store_n(&is_stopped, true, __ATOMIC_RELAXED); }

static struct kernel *kernel_of(const struct request *request) {
  struct kernel *kernel = __atomic_load_n(&request->site->kernels, __ATOMIC_ACQUIRE);
  while (kernel && kernel->device != request->device)
    kernel = kernel->next_of_site;
  return kernel;
}

// Returns whether the region ran on the device.
static bool call_libomptarget(const struct request *request, struct passage *seen) {
  passage = seen;
  request->arguments->flags &= ~NO_WAIT;
  int status = __tgt_target_kernel(request->place, request->device, request->teams, request->threads, request->region,
                                   request->arguments);
  passage = NULL;
  return !status;
}

static uint64_t scratch_bytes_of(const struct site *site, const struct passage *seen) {
  void *module;
  uint64_t environment;
  if (driver.module_of(&module, seen->function) || driver.find_variable(&environment, NULL, module, site->environment))
    return TOO_MUCH_SCRATCH;
  return read_scratch_bytes(seen->queue, environment);
}

// A kernel that has not announced itself is another object's copy, perhaps a stock one, and stays unknown.
static bool launch_and_learn(const struct request *request, bool is_translated) {
  struct site *site = request->site;
  struct passage seen = {site, request->arguments, request->arguments->count, .is_translated = is_translated};
  struct shape shape = shape_of(request);
  drain_thread();
  if (!call_libomptarget(request, &seen) || seen.was_dropped)
    return false;
  struct queue *queue = seen.queue;
  if (!has_announced_itself(&seen) || seen.parameter_count - 1 >= MOST_PARAMETERS)
    return true;
  struct kernel *known = kernel_of(request);
  if (known)
    return note_shape(known, shape, &seen), true;

  size_t label_bytes = __builtin_strlen(site->label) + 1;
  struct kernel *kernel = allocate(sizeof *kernel + label_bytes);
  *kernel = (struct kernel){.queue = queue,
                            .device = request->device,
                            .function = seen.function,
                            .mark = site->mark,
                            .parameter_count = seen.parameter_count,
                            .separate = __atomic_load_n(&queue->signals->separate, __ATOMIC_RELAXED),
                            .is_dependent = __atomic_load_n(&queue->signals->running, __ATOMIC_RELAXED) == (site->mark | MARK_OF_DEPENDENT),
                            .needs_scratch = seen.record != NO_RECORD};
  kernel->scratch_bytes = kernel->needs_scratch ? scratch_bytes_of(site, &seen) : 0;
  __builtin_memcpy(kernel->label, site->label, label_bytes);
  remember(kernel, shape, &seen);
  lock(&queues.is_locked), lock(&queue->is_locked);
  kernel->next_of_queue = queue->kernels, queue->kernels = kernel;
  kernel->next_of_site = site->kernels, __atomic_store_n(&site->kernels, kernel, __ATOMIC_RELEASE);
  unlock(&queue->is_locked), unlock(&queues.is_locked);
  return true;
}

// Work on one device may reach another's memory, so a thread has work queued on one at a time.
static void enter(struct queue *queue) {
  if (entered == queue)
    return;
  drain_thread();
  forget_addresses();
  check(queue, driver.set_context(queue->context));
  entered = queue;
}

// Addresses are looked up with no lock held. Another thread that could have outdated them, in a way that this
// launch could tell, has marked the device as shared by the time that the lock is taken.
static bool launch_directly(const struct request *request, struct kernel *kernel) {
  struct queue *queue = kernel->queue;
  struct shape shape = shape_of(request);
  struct command command;
  if (__atomic_load_n(&queue->is_shared, __ATOMIC_RELAXED) || (RECORD_DESCRIBES_SHARED_MEMORY && shape.shared_bytes))
    return false;
  struct allocations allocations;
  allocations.wanted = kernel->separate;
  enum presence presence = find_parameters(request, command.parameters + FIRST_OF_REGION, &allocations);
  if (presence == NEEDS_LIBOMPTARGET)
    return false;
  uint64_t flag = lie_apart(&allocations, request->site->written) ? SEPARATE_BIT : 0;
  bool is_pooled = kernel->scratch_bytes > SCRATCH_BYTES && is_worth_pooling(queue, kernel->scratch_bytes);
  void *pool = is_pooled ? pool_of(queue) : NULL;
  struct scratch *scratch = NULL;

  lock(&queue->is_locked);
  note_thread(queue);
  bool goes = !queue->is_shared && recall(kernel, &shape) &&
              (!kernel->needs_scratch || (scratch = provide_scratch(queue, scratch_for(kernel, &shape.geometry), pool)));
  if (goes) {
    become_debtor(queue);
    uint64_t *record = &command.parameters[record_index(kernel->parameter_count)];
    command.kernel = kernel, command.geometry = shape.geometry, *record = NO_RECORD ^ flag;
    if (kernel->needs_scratch) {
      check(queue, end_run(&queue->runs, queue->stream));
      *record = take_record(queue, scratch) ^ flag;
      check(queue, issue(&command, queue->stream));
    } else {
      check(queue, issue_or_hold(&queue->runs, &command, queue->stream));
    }
  }
  unlock(&queue->is_locked);
  if (goes && (presence == PRESENT || may_chase_into_host(request->site, queue)))
    wait_for_result(queue);
  return goes;
}

// Threads that launch at the same time keep libomptarget's streams, on which their kernels overlap.
static bool launch_routed(const struct request *request, struct kernel *kernel) {
  struct queue *queue = kernel->queue;
  struct passage seen = {request->site, request->arguments, request->arguments->count, queue};
  struct shape shape = shape_of(request);
  // libomptarget's pool gets the region's own blocks back at once. It could hand one to a thread that writes to it
  // by another client of the driver.
  uint64_t parameters[MOST_REGION_PARAMETERS];
  seen.must_wait = exposure.has_other_clients &&
                   (kernel->needs_scratch || find_parameters(request, parameters, NULL) == NEEDS_LIBOMPTARGET);
  lock(&queue->is_locked);
  note_thread(queue);
  bool goes = !queue->is_shared || queue->launches_alone >= queue->launches_needed;
  if (goes)
    become_debtor(queue), check(queue, end_run(&queue->runs, queue->stream));
  else
    queue->launches_alone++;
  unlock(&queue->is_locked);
  if (!goes || !call_libomptarget(request, &seen))
    return false;

  note_shape(kernel, shape, &seen);
  // A libomptarget that serves calls from the device polls its own stream, and never calls `synchronize`.
  if (seen.must_wait)
    wait_for_pending();
  return true;
}

static bool launch_with_descriptors(const struct request *request, struct kernel *kernel) {
  struct substitute substitute;
  struct request plain = *request;
  plain.arguments = &substitute.arguments;
  return substitute_descriptors(request, kernel->queue, &substitute) &&
         (launch_directly(&plain, kernel) || launch_routed(&plain, kernel));
}

static bool resolve(struct request *request) {
  request->device = request->device == DEFAULT_DEVICE ? omp_get_default_device() : request->device;
  return !__atomic_load_n(&is_stopped, __ATOMIC_RELAXED);
}

static bool is_gpu(int64_t device) { return device >= 0 && device < omp_get_num_devices(); }

static bool hold_and_launch(const struct request *request, struct kernel *kernel, bool takes_small) {
  uint64_t sparing[MOST_SPARING_MAPS];
  struct arguments *arguments = request->arguments;
  const uint64_t *as_written = arguments->types;
  arguments->types = spare_uploads(request, sparing) ? sparing : as_written;
  bool has_more = hold(request, kernel, takes_small);
  struct writes writes = writes_of(request);
  bool has_run = kernel ? (has_more && launch_directly(request, kernel)) || launch_routed(request, kernel)
                        : launch_and_learn(request, false);
  if (has_run)
    note_newer(kernel_of(request) ? writes.if_known : writes.at_most);
  arguments->types = as_written;
  return has_run;
}

// libomptarget gets the device's addresses as values, and so has nothing to map.
static bool launch_translated(const struct request *request) {
  uint64_t parameters[MOST_REGION_PARAMETERS], sizes[MOST_REGION_PARAMETERS] = {0}, types[MOST_REGION_PARAMETERS];
  if (find_parameters(request, parameters, NULL) == NEEDS_LIBOMPTARGET)
    return false;
  struct arguments values = *request->arguments;
  values.count = count_parameters(request->arguments, request->arguments->count);
  values.bases = values.starts = parameters, values.sizes = sizes, values.types = types;
  values.names = values.mappers = NULL;
  for (unsigned i = 0; i < values.count; i++)
    types[i] = MAP_LITERAL | MAP_PARAMETER;
  struct request plain = *request;
  plain.arguments = &values;
  return launch_and_learn(&plain, true);
}

// A mapper is host code, which may read any array. Unless it has nothing to do, libomptarget runs the region and waits.
static bool launch_with_mappers(const struct request *request, struct kernel *kernel) {
  release_all();
  if (kernel)
    enter(kernel->queue);
  else
    drain_thread(), forget_addresses();
  const struct queue *queue = kernel ? kernel->queue : current;
  bool is_idle = queue && !__atomic_load_n(&queue->is_shared, __ATOMIC_RELAXED) && mappers_do_nothing(request);
  return (is_idle && ((kernel && launch_directly(request, kernel)) || launch_translated(request))) ||
         launch_and_learn(request, false);
}

static bool launch_resolved(const struct request *request) {
  struct kernel *kernel = kernel_of(request);
  if (!kernel && !is_gpu(request->device))
    return false;
  if (request->arguments->mappers)
    return launch_with_mappers(request, kernel);
  if (held.count)
    release_in_the_way(request, kernel);
  // Small maps are worth holding only in a row of launches with no drain between them.
  bool is_in_a_row = kernel && __atomic_exchange_n(&kernel->last_drain, drains, __ATOMIC_RELAXED) == drains;
  if (kernel) {
    enter(kernel->queue);
    refresh_small(request, kernel->queue);
    uint32_t written = writes_of(request).if_known;
    if (launch_directly(request, kernel) || launch_with_descriptors(request, kernel))
      return note_newer(written), true;
  }
  return hold_and_launch(request, kernel, is_in_a_row);
}

static bool launch_region(struct request *request) {
  if (!enter_once(&is_inside))
    return false;
  bool has_run = !(request->arguments->flags & NO_WAIT) && resolve(request) && launch_resolved(request);
  if (!request->keeps_maps)
    release_large();
  brief_tasks.queued = has_run ? 0 : brief_tasks.queued;
  leave(&is_inside);
  return has_run;
}
