// Device memory of a size that the program has freed before comes from a pool, since the driver takes about 70 us to
// allocate and as long to free. The pool is the driver's own, so it gives memory back when anything in the process runs short.
#pragma once
#include "exposure.h"

// The pool keeps at most this part of the device's memory, which other processes may want too.
enum { KEPT_FRACTION = 16 };
// A pool's first block takes about 14 ms, which a program that frees fewer blocks than this would not get back.
enum { FREES_BEFORE_POOLING = 32 };

static uint64_t size_class(uint64_t bytes) { return (uint64_t)1 << (63 - __builtin_clzl(bytes | 1)); }

// Null if the device has no pools. Its context must be the current one.
static void *pool_of(struct queue *queue) {
  lock(&queue->is_locked);
  if (!queue->has_asked_for_pool) {
    struct pool_properties properties = {.type = PINNED_ALLOCATION, .location_type = ON_DEVICE};
    size_t total;
    void *pool;
    if (!driver.current_device(&properties.device) && !driver.total_memory(&total, properties.device) &&
        !driver.create_pool(&pool, &properties) &&
        !driver.set_pool_attribute(pool, RELEASE_THRESHOLD, &(uint64_t){total / KEPT_FRACTION}))
      queue->pool = pool;
    queue->has_asked_for_pool = true;
  }
  unlock(&queue->is_locked);
  return queue->pool;
}

static bool is_worth_pooling(const struct queue *queue, size_t bytes) {
  return __atomic_load_n(&queue->frees, __ATOMIC_RELAXED) >= FREES_BEFORE_POOLING &&
         __atomic_load_n(&queue->freed_classes, __ATOMIC_RELAXED) & size_class(bytes);
}

// Memory that outlasts a region may reach MPI, which cannot share a pool's with another process.
// A block for the queue's own work needs no wait.
static int allocate_pooled(struct queue *queue, uint64_t *address, size_t bytes, bool is_of_region, bool is_for_queue) {
  void *pool = is_worth_pooling(queue, bytes) && (is_of_region || !exposure.has_other_clients) ? pool_of(queue) : NULL;
  if (pool && !driver.allocate_from_pool(address, bytes, pool, queue->stream))
    return is_for_queue ? 0 : poll_and_synchronize(queue->stream);
  int status = driver.allocate(address, bytes);
  if (status != OUT_OF_MEMORY || !(pool = __atomic_load_n(&queue->pool, __ATOMIC_ACQUIRE)))
    return status;
  wait_for(queue);
  driver.trim_pool(pool, 0);
  return driver.allocate(address, bytes);
}

// Returns whether the block was the pool's. It is reused only after the queue's earlier work.
static bool free_pooled(struct queue *queue, uint64_t address) {
  void *pool = NULL;
  size_t bytes = 0;
  if (!driver.has_pools || !queue->signals ||
      driver.pointer_attributes(2, (int[]){MEMORY_POOL, RANGE_SIZE}, (void *[]){&pool, &bytes}, address))
    return false;
  __atomic_or_fetch(&queue->freed_classes, size_class(bytes), __ATOMIC_RELAXED);
  __atomic_add_fetch(&queue->frees, 1, __ATOMIC_RELAXED);
  return pool && pool == queue->pool && !driver.free_to_pool(address, queue->stream);
}
