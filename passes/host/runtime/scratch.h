// Scratch memory for direct launches, which run one after another and so can share it.
//
// Each launch needs a record with counters that are zero. A table of fresh records is uploaded once for thousands
// of launches, where libomptarget allocates and uploads one for each.
#pragma once
#include "pool.h"

struct launch_record {
  uint64_t words[RECORD_WORDS];
};

// What libomptarget passes in its place to a kernel with no scratch memory.
static const uint64_t NO_RECORD = -1;

enum { RECORDS = 4096, RECORD_BYTES = RECORDS * sizeof(struct launch_record) };
// With the records, one of the driver's pages.
enum { SCRATCH_BYTES = (2 << 20) - RECORD_BYTES };
static const uint64_t TOO_MUCH_SCRATCH = UINT32_MAX;

struct scratch {
  uint64_t records, memory, bytes;
  unsigned used;
  struct launch_record fresh[RECORDS];
};

// The queue whose large scratch memory this thread has borrowed.
static _Thread_local struct queue *borrower;

// Null if the device has no room for the records and `extra_bytes` after them.
static struct scratch *make_scratch(uint64_t extra_bytes) {
  uint64_t records;
  if (driver.allocate(&records, RECORD_BYTES + extra_bytes))
    return NULL;
  struct scratch *scratch = allocate(sizeof *scratch);
  scratch->records = records;
  return scratch;
}

// No upload of its records may be queued.
static void give_memory(struct scratch *scratch, uint64_t memory, uint64_t bytes) {
  for (unsigned i = 0; memory != scratch->memory && i < RECORDS; i++)
    scratch->fresh[i].words[RECORD_SCRATCH_WORD] = memory, scratch->used = 0;
  scratch->memory = memory, scratch->bytes = bytes;
}

// Null if there is not so much. More than fits beside the records is borrowed until the next drain, from `pool` if there is one.
// The queue's context must be the current one.
static struct scratch *provide_scratch(struct queue *queue, uint64_t bytes, void *pool) {
  if (bytes <= SCRATCH_BYTES) {
    if (!queue->scratch && (queue->scratch = make_scratch(SCRATCH_BYTES)))
      give_memory(queue->scratch, queue->scratch->records + RECORD_BYTES, SCRATCH_BYTES);
    return queue->scratch;
  }
  if (bytes >= TOO_MUCH_SCRATCH || !(queue->large_scratch || (queue->large_scratch = make_scratch(0))))
    return NULL;
  uint64_t memory;
  if (!borrower && !(pool ? driver.allocate_from_pool(&memory, bytes, pool, queue->stream) : driver.allocate(&memory, bytes)))
    borrower = queue, give_memory(queue->large_scratch, memory, bytes);
  return borrower && bytes <= queue->large_scratch->bytes ? queue->large_scratch : NULL;
}

// Its kernels have ended.
static void return_scratch(void) {
  if (borrower && !free_pooled(borrower, borrower->large_scratch->memory))
    check(borrower, driver.free(borrower->large_scratch->memory));
  borrower = NULL;
}

// With the lock held, and no launch held back.
static uint64_t take_record(struct queue *queue, struct scratch *scratch) {
  unsigned index = scratch->used++ % RECORDS;
  if (!index)
    check(queue, driver.upload(scratch->records, scratch->fresh, RECORD_BYTES, queue->stream));
  return scratch->records + index * sizeof(struct launch_record);
}

// The kernel that was linked may need more or less than the one that was compiled with its launch.
static uint64_t read_scratch_bytes(struct queue *queue, uint64_t environment) {
  uint32_t size_and_count[2];
  if (driver.download(size_and_count, environment + SCRATCH_FIELDS_OFFSET, sizeof size_and_count, queue->stream) ||
      driver.synchronize(queue->stream))
    return TOO_MUCH_SCRATCH;
  return (uint64_t)size_and_count[0] * (SCRATCH_IS_FOR_EACH_BLOCK ? 1 : size_and_count[1]);
}

static uint64_t scratch_for(const struct kernel *kernel, const struct geometry *geometry) {
  return kernel->scratch_bytes * (SCRATCH_IS_FOR_EACH_BLOCK ? geometry->blocks[0] : 1);
}
