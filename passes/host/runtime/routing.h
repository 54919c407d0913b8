// Stands between libomptarget and the driver.
//
// While libomptarget runs a region that may be queued, its work goes to the queue, and its wait is dropped unless
// it has done something that the host can see. At any other time the queue is emptied before it goes on.
#pragma once
#include "descriptors.h"
#include "pool.h"
#include "staged.h"
#include "unwritten.h"

// An upload's source may be overwritten once the region ends, so a queued one is made from a copy.
enum { LARGEST_QUEUED_UPLOAD = 16 << 10, UPLOAD_ROOM = 64 << 10 };

// A region that libomptarget runs for the runtime.
struct passage {
  const struct site *site;
  const struct arguments *arguments;
  // libomptarget overwrites this number in the arguments.
  unsigned maps;
  // Null while the kernel is not known. The region then runs as it always does.
  struct queue *route;
  bool must_wait;
  // Whether the runtime has looked up its addresses, and whether the launch was then left out. Nothing has happened if so.
  bool is_translated, was_dropped;
  // What libomptarget launched.
  struct queue *queue;
  bool is_heard;
  void *function;
  struct geometry geometry;
  uint32_t parameter_count;
  uint64_t record;
  struct unwritten unwritten;
};

static _Thread_local struct passage *passage;

// Whether libomptarget is mapping or unmapping for held.h.
static _Thread_local bool is_holding;

// That of the context which libomptarget has last set.
static _Thread_local struct queue *current;

// Copies of the uploads that this thread has queued. They are freed by its next drain.
static _Thread_local struct {
  char *bytes;
  size_t used;
} uploads;

static struct queue *route(void) { return passage ? passage->route : NULL; }

static void *routed(void *stream) { return route() ? route()->stream : stream; }

// An error that the queue's earlier work has left is not this call's.
static int own_status(int status) {
  if (status && route())
    wait_for(route());
  return status;
}

// libomptarget calls this before everything but a launch.
static int set_context(void *context) {
  int status = driver.set_context(context);
  current = status || !context ? NULL : route() && route()->context == context ? route() : queue_of(context);
  if (current && !route())
    make_way(current);
  return own_status(status);
}

static int record_event(void *event, void *stream) { return own_status(driver.record_event(event, routed(stream))); }

static int wait_for_event(void *stream, void *event, unsigned flags) {
  return own_status(driver.wait_for_event(routed(stream), event, flags));
}

static void free_uploads(void) {
  free(uploads.bytes);
  uploads.bytes = NULL, uploads.used = 0;
}

static const void *keep_for_upload(struct queue *queue, const void *from, size_t bytes) {
  if (uploads.used + bytes > UPLOAD_ROOM)
    wait_for(queue), uploads.used = 0;
  if (!uploads.bytes)
    uploads.bytes = allocate_uncleared(UPLOAD_ROOM);
  uploads.used += bytes;
  return __builtin_memcpy(uploads.bytes + uploads.used - bytes, from, bytes);
}

static int upload(uint64_t to, const void *from, size_t bytes, void *stream) {
  int status;
  if (passage && !passage->function && !passage->arguments->mappers)
    note_upload(&passage->unwritten, (struct uploaded){(uintptr_t)from, to, bytes});
  note_descriptor_upload(current, to, from, bytes, passage);
  if (copy_in_stages(current, true, (void *)from, to, bytes, routed(stream), &status))
    return own_status(status);
  // The source may be the device's own memory, or memory that it is still writing.
  if (route() && bytes <= LARGEST_QUEUED_UPLOAD && is_memory_of_type(PAGEABLE_MEMORY, (uintptr_t)from))
    from = keep_for_upload(route(), from, bytes);
  else if (route())
    passage->must_wait = true;
  return own_status(driver.upload(to, from, bytes, routed(stream)));
}

// Whether the kernel that has just run is the one that its site describes.
static bool has_announced_itself(const struct passage *seen) {
  const struct signals *signals = seen->queue ? seen->queue->signals : NULL;
  return signals && (__atomic_load_n(&signals->running, __ATOMIC_RELAXED) & ~MARK_OF_DEPENDENT) == seen->site->mark;
}

// On a shared device, another thread's region may have written to the same mapping.
static bool is_needless(struct uploaded copy, void *stream) {
  return passage && passage->function && current && !__atomic_load_n(&current->is_shared, __ATOMIC_RELAXED) &&
         is_unwritten(&passage->unwritten, copy) &&
         (route() || (!poll_and_synchronize(stream) && has_announced_itself(passage)));
}

static int download(void *to, uint64_t from, size_t bytes, void *stream) {
  int status;
  if (is_needless((struct uploaded){(uintptr_t)to, from, bytes}, stream))
    return 0;
  if (!copy_in_stages(current, false, to, from, bytes, routed(stream), &status))
    status = poll_and_download(to, from, bytes, routed(stream));
  if (route())
    passage->must_wait = true;
  return own_status(status);
}

// libomptarget sets only the source's context for these.
static int copy(uint64_t to, uint64_t from, size_t bytes, void *stream) {
  wait_for_all_queues();
  return driver.copy(to, from, bytes, stream);
}

static int copy_to_peer(uint64_t to, void *context, uint64_t from, void *own_context, size_t bytes, void *stream) {
  wait_for_all_queues();
  return driver.copy_to_peer(to, context, from, own_context, bytes, stream);
}

static int synchronize(void *stream) {
  if (!route())
    return poll_and_synchronize(stream);
  if (passage->must_wait)
    wait_for(route()), passage->must_wait = false;
  return 0;
}

static bool fill_on_device(uint64_t start, uint8_t value, uint64_t bytes) {
  return current && current->signals && is_memory_of_type(DEVICE_MEMORY, start) &&
         !driver.fill(start, value, bytes, current->stream) && !poll_and_synchronize(current->stream);
}

static int allocate_on_device(uint64_t *address, size_t bytes) {
  return own_status(current ? allocate_pooled(current, address, bytes, passage || is_holding, route() == current)
                            : driver.allocate(address, bytes));
}

static int free_when_unused(uint64_t address) {
  if (current && free_pooled(current, address))
    return 0;
  if (route())
    wait_for(route());
  return driver.free(address);
}

// From now on the module's kernels announce themselves. Not so if they may call the host, as the GPU's C library
// does, since libomptarget answers such calls only while it waits.
static bool listen_to(void *function, struct queue *queue, void *stream) {
  void *module;
  uint64_t variable;
  if (!queue->signals)
    return false;
  __atomic_store_n(&queue->signals->running, 0, __ATOMIC_RELAXED);
  __atomic_store_n(&queue->signals->separate, 0, __ATOMIC_RELAXED);
  return !driver.module_of(&module, function) && driver.find_variable(&variable, NULL, module, HOST_CALLS_VARIABLE) &&
         !driver.find_variable(&variable, NULL, module, RUNNING_VARIABLE) &&
         !driver.upload(variable, &queue->signals, sizeof queue->signals, stream);
}

static unsigned count_parameters(const struct arguments *arguments, unsigned maps) {
  unsigned count = 0;
  for (unsigned i = 0; i < maps; i++)
    count += !!(arguments->types[i] & MAP_PARAMETER);
  return count;
}

// A library that has just been loaded may launch its constructors first.
static void observe(void *function, struct geometry geometry, const uint64_t *parameters, unsigned count) {
  const uint64_t *of_region = parameters + FIRST_OF_REGION;
  passage->function = function, passage->geometry = geometry, passage->parameter_count = count;
  passage->record = count ? parameters[record_index(count)] : 0;
  for (unsigned i = 0; route() && i + 1 < count && i < MOST_REGION_PARAMETERS; i++)
    passage->must_wait |= passage->site->pointers >> i & 1 && !is_private(of_region[i]);
  if (count - FIRST_OF_REGION == count_parameters(passage->arguments, passage->maps))
    forget_written(&passage->unwritten, passage->site, passage->arguments, passage->maps, of_region);
  else
    passage->unwritten.count = 0;
  passage->must_wait |= route() && may_chase_into_host(passage->site, route());
}

static void before_launch(void *function, void *stream) {
  void *context;
  if (!route() && !driver.context_of(stream, &context) && !set_context(context) && passage)
    passage->is_heard = listen_to(function, passage->queue = queue_of(context), stream);
}

static bool is_launch_translated(void) { return passage && passage->is_translated && passage->parameter_count; }

// No reference keeps its data on the device. So, like a direct launch, it goes on the queue, and only if no other thread
// has used the device by the time that the lock is taken.
static int launch_if_alone(struct launch_configuration configuration, void *function, void **parameters,
                           struct packed_parameters *packed) {
  struct queue *queue = passage->queue;
  int status = poll_and_synchronize(configuration.stream);
  if ((passage->was_dropped = status || !passage->is_heard))
    return status;
  configuration.stream = queue->stream;
  lock(&queue->is_locked);
  note_thread(queue);
  if (!(passage->was_dropped = queue->is_shared))
    become_debtor(queue), status = driver.launch_with(&configuration, function, parameters, packed);
  unlock(&queue->is_locked);
  if (pending)
    status = status ? status : poll_and_synchronize(queue->stream), settle();
  return status;
}

static int launch_kernel(void *function, unsigned bx, unsigned by, unsigned bz, unsigned tx, unsigned ty, unsigned tz,
                         unsigned shared_bytes, void *stream, void **parameters, struct packed_parameters *packed) {
  struct geometry geometry = {{bx, by, bz}, {tx, ty, tz}, shared_bytes};
  before_launch(function, stream);
  if (passage && packed)
    observe(function, geometry, packed->buffer, *packed->bytes / sizeof *packed->buffer);
  if (is_launch_translated())
    return launch_if_alone((struct launch_configuration){geometry, stream}, function, parameters, packed);
  return own_status(driver.launch(function, bx, by, bz, tx, ty, tz, shared_bytes, routed(stream), parameters, packed));
}

// libomptarget points to each parameter, and does not say how many there are. They are the words of one array, one for
// each map that is a parameter. A constructor has none.
static int launch_with_configuration(struct launch_configuration *given, void *function, void **parameters,
                                     struct packed_parameters *packed) {
  struct launch_configuration configuration = *given;
  before_launch(function, given->stream);
  if (passage)
    observe(function, given->geometry, parameters ? *parameters : NULL, parameters ? count_parameters(passage->arguments, passage->maps) : 0);
  if (is_launch_translated())
    return launch_if_alone(configuration, function, parameters, packed);
  configuration.stream = routed(given->stream);
  return own_status(driver.launch_with(&configuration, function, parameters, packed));
}
