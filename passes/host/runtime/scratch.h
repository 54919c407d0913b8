// Scratch memory for direct launches, which run one after another and so can share it.
//
// Each launch needs a record with counters that are zero. A table of fresh records is uploaded once for thousands
// of launches, where libomptarget allocates and uploads one for each.
#pragma once
#include "queue.h"

struct launch_record {
  uint64_t words[RECORD_WORDS];
};

// What libomptarget passes in its place to a kernel with no scratch memory.
static const uint64_t NO_RECORD = -1;

enum { RECORDS = 4096, RECORD_BYTES = RECORDS * sizeof(struct launch_record) };
// With the records, one of the driver's pages.
enum { SCRATCH_BYTES = (2 << 20) - RECORD_BYTES, TOO_MUCH_SCRATCH = SCRATCH_BYTES + 1 };

struct scratch {
  uint64_t records;
  unsigned used;
  struct launch_record fresh[RECORDS];
};

// Returns whether the queue has scratch memory. Its context must be the current one.
static bool provide_scratch(struct queue *queue) {
  uint64_t records;
  if (queue->scratch || driver.allocate(&records, RECORD_BYTES + SCRATCH_BYTES))
    return queue->scratch;
  queue->scratch = allocate(sizeof *queue->scratch);
  queue->scratch->records = records;
  for (unsigned i = 0; i < RECORDS; i++)
    queue->scratch->fresh[i].words[RECORD_SCRATCH_WORD] = records + RECORD_BYTES;
  return true;
}

// With the lock held, and no launch held back.
static uint64_t take_record(struct queue *queue) {
  struct scratch *scratch = queue->scratch;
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

static bool scratch_suffices(const struct kernel *kernel, const struct geometry *geometry) {
  return kernel->scratch_bytes * (SCRATCH_IS_FOR_EACH_BLOCK ? geometry->blocks[0] : 1) <= SCRATCH_BYTES;
}
