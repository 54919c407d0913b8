// The part of NVIDIA's driver that the runtime calls. Handles are pointers, and zero means success.
#pragma once
#include "loader.h"

enum { OUT_OF_MEMORY = 2, NOT_READY = 600, FOR_ALL_CONTEXTS = 1, NON_BLOCKING_STREAM = 1 };
enum { MEMORY_TYPE = 2, IS_MANAGED = 8, PAGEABLE_MEMORY = 0, DEVICE_MEMORY = 2, REACHES_PAGEABLE_MEMORY = 88 };
enum { PROCESSOR_COUNT = 16 };
enum { DEPENDENT_LAUNCH_ATTRIBUTE = 6, DEPENDENT_LAUNCH_PORT = 1, DEPENDENT_LAUNCH_EDGE = 1 };
enum { RANGE_START = 11, RANGE_SIZE = 12, MEMORY_POOL = 17, PINNED_ALLOCATION = 1, ON_DEVICE = 1, RELEASE_THRESHOLD = 4 };

struct pool_properties {
  int type, handle_types, location_type, device;
  uint64_t reserved[9];
};

struct geometry {
  uint32_t blocks[3], threads[3], shared_bytes;
};

// A kernel's parameters as one buffer, in the list that the driver calls `extra`.
struct packed_parameters {
  uintptr_t buffer_tag;
  const uint64_t *buffer;
  uintptr_t bytes_tag;
  const size_t *bytes;
  uintptr_t end_tag;
};
#define PACKED(buffer, bytes) (&(struct packed_parameters){1, buffer, 2, &(size_t){bytes}, 0})

struct launch_attribute {
  uint32_t id, padding, value[16];
};

struct launch_configuration {
  struct geometry geometry;
  void *stream;
  struct launch_attribute *attributes;
  unsigned attribute_count;
};

struct kernel_node {
  void *function;
  struct geometry geometry;
  void **parameters;
  struct packed_parameters *packed;
  void *kernel, *context;
};

struct graph_edge {
  uint8_t from_port, to_port, type, reserved[5];
};

#define POLLING_CALLS(X)                                                                                               \
  X(device_attribute, cuDeviceGetAttribute, int *value, int attribute, int device)                                     \
  X(query, cuStreamQuery, void *stream)                                                                                \
  X(synchronize, cuStreamSynchronize, void *stream)                                                                    \
  X(download, cuMemcpyDtoHAsync_v2, void *to, uint64_t from, size_t bytes, void *stream)                               \
  X(pointer_attributes, cuPointerGetAttributes, unsigned count, int *attributes, void **values, uint64_t pointer)      \
  X(pin, cuMemHostRegister_v2, void *start, size_t bytes, unsigned flags)

#define QUEUE_CALLS(X)                                                                                                 \
  X(set_context, cuCtxSetCurrent, void *context)                                                                       \
  X(current_device, cuCtxGetDevice, int *device)                                                                       \
  X(create_stream, cuStreamCreate, void **stream, unsigned flags)                                                      \
  X(context_of, cuStreamGetCtx, void *stream, void **context)                                                          \
  X(write_value, cuStreamWriteValue32_v2, void *stream, uint32_t *address, uint32_t value, unsigned flags)             \
  X(record_event, cuEventRecord, void *event, void *stream)                                                            \
  X(wait_for_event, cuStreamWaitEvent, void *stream, void *event, unsigned flags)                                      \
  X(allocate, cuMemAlloc_v2, uint64_t *address, size_t bytes)                                                          \
  X(allocate_pinned, cuMemHostAlloc, void **address, size_t bytes, unsigned flags)                                     \
  X(allocate_managed, cuMemAllocManaged, uint64_t *address, size_t bytes, unsigned flags)                              \
  X(free_memory, cuMemGetInfo_v2, size_t *available, size_t *total)                                                    \
  X(free, cuMemFree_v2, uint64_t address)                                                                              \
  X(upload, cuMemcpyHtoDAsync_v2, uint64_t to, const void *from, size_t bytes, void *stream)                           \
  X(copy, cuMemcpyDtoDAsync_v2, uint64_t to, uint64_t from, size_t bytes, void *stream)                                \
  X(fill, cuMemsetD8Async, uint64_t start, uint8_t value, size_t bytes, void *stream)                                  \
  X(copy_to_peer, cuMemcpyPeerAsync, uint64_t to, void *, uint64_t from, void *, size_t bytes, void *stream)           \
  X(module_of, cuFuncGetModule, void **module, void *function)                                                         \
  X(find_variable, cuModuleGetGlobal_v2, uint64_t *address, size_t *bytes, void *module, const char *name)             \
  X(launch, cuLaunchKernel, void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,      \
    void *stream, void **parameters, struct packed_parameters *)                                                       \
  X(launch_with, cuLaunchKernelEx, struct launch_configuration *, void *function, void **, struct packed_parameters *) \
  X(describe_error, cuGetErrorString, int status, const char **text)

// From CUDA 12.3 on.
#define GRAPH_CALLS(X)                                                                                                 \
  X(create_graph, cuGraphCreate, void **graph, unsigned flags)                                                         \
  X(add_node, cuGraphAddKernelNode_v2, void **node, void *graph, void **after, size_t count, struct kernel_node *)     \
  X(add_edges, cuGraphAddDependencies_v2, void *graph, void **from, void **to, struct graph_edge *, size_t count)      \
  X(instantiate, cuGraphInstantiateWithFlags, void **executable, void *graph, uint64_t flags)                          \
  X(launch_graph, cuGraphLaunch, void *executable, void *stream)                                                       \
  X(destroy_graph, cuGraphDestroy, void *graph)                                                                        \
  X(destroy_executable, cuGraphExecDestroy, void *executable)

#define POOL_CALLS(X)                                                                                                  \
  X(total_memory, cuDeviceTotalMem_v2, size_t *bytes, int device)                                                      \
  X(create_pool, cuMemPoolCreate, void **pool, struct pool_properties *)                                               \
  X(set_pool_attribute, cuMemPoolSetAttribute, void *pool, int attribute, void *value)                                 \
  X(trim_pool, cuMemPoolTrimTo, void *pool, size_t bytes)                                                              \
  X(allocate_from_pool, cuMemAllocFromPoolAsync, uint64_t *address, size_t bytes, void *pool, void *stream)            \
  X(free_to_pool, cuMemFreeAsync, uint64_t address, void *stream)

#define DECLARE(field, symbol, ...) int (*field)(__VA_ARGS__);
#define DRIVER_CALL(process, symbol)                                                                                   \
  exported_function(&(process)->driver, (process)->is_simulated ? SIMULATOR_PREFIX #symbol : #symbol)
#define FIND(field, symbol, ...) && (driver.field = DRIVER_CALL(process, symbol))

static struct {
  POLLING_CALLS(DECLARE)
  QUEUE_CALLS(DECLARE)
  GRAPH_CALLS(DECLARE)
  POOL_CALLS(DECLARE)
  int (*allocate_host)(void **address, size_t bytes);
  bool has_graphs, has_pools;
} driver;

static bool find_polling_calls(const struct process *process) { return true POLLING_CALLS(FIND); }

static bool find_queue_calls(const struct process *process) {
  driver.has_graphs = true GRAPH_CALLS(FIND);
  driver.has_pools = true POOL_CALLS(FIND);
  return true QUEUE_CALLS(FIND);
}

// Asking for a single attribute would be an error for pageable memory, which compute-sanitizer reports.
// Managed memory is neither pageable nor the device's.
static bool is_memory_of_type(unsigned wanted, uint64_t address) {
  unsigned type = 0, is_managed = 0;
  return !driver.pointer_attributes(2, (int[]){MEMORY_TYPE, IS_MANAGED}, (void *[]){&type, &is_managed}, address) &&
         type == wanted && !is_managed;
}
