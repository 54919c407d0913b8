// A `target update` of sections with gaps, as runs of bytes. src/strided.rs says why.
#pragma once
#include "system.h"

// clang's own record. The last one is the element.
struct dimension {
  uint64_t offset, count, stride;
};

struct description {
  uintptr_t first_element;
  uint64_t rank;
  struct dimension dimensions[];
};

// In the start of an entry that holds a description. No address has this bit.
static const uintptr_t DESCRIBED = 1ul << 63;

// A copy, since an update with `nowait` may run when the original has gone.
void *describe(const void *first_element, const struct dimension *dimensions, uint64_t rank) {
  struct description *copy = allocate_uncleared(sizeof *copy + rank * sizeof *dimensions);
  copy->first_element = (uintptr_t)first_element, copy->rank = rank;
  __builtin_memcpy(copy->dimensions, dimensions, rank * sizeof *dimensions);
  return (void *)((uintptr_t)copy | DESCRIBED);
}

static struct description *description_in(uintptr_t start) { return start & DESCRIBED ? (void *)(start ^ DESCRIBED) : NULL; }

// Entries for libomptarget, which waits once for each call.
struct batch {
  void *place;
  int64_t device;
  unsigned count;
  uint64_t bases[64], starts[64], sizes[64], types[64];
  void *names[64], *mappers[64];
};

struct motion {
  uint64_t type;
  void *name, *mapper;
};

static void send(struct batch *it) {
  if (it->count)
    __tgt_target_data_update_mapper(it->place, it->device, it->count, it->bases, it->starts, it->sizes, it->types,
                                    it->names, it->mappers);
  it->count = 0;
}

static void add_entry(struct batch *it, struct motion motion, uintptr_t base, uintptr_t start, uint64_t bytes) {
  if (it->count == COUNT(it->starts))
    send(it);
  unsigned i = it->count++;
  it->bases[i] = base, it->starts[i] = start, it->sizes[i] = bytes;
  it->types[i] = motion.type, it->names[i] = motion.name, it->mappers[i] = motion.mapper;
}

static void add_runs(struct batch *batch, struct motion motion, uintptr_t start, const struct dimension *outermost,
                     const struct dimension *end, uint64_t bytes) {
  if (outermost == end)
    return add_entry(batch, motion, start, start, bytes);
  for (uint64_t i = 0; i < outermost->count; i++)
    add_runs(batch, motion, start + i * outermost->stride, outermost + 1, end, bytes);
}

static void add_section(struct batch *batch, struct motion motion, uintptr_t start, const struct description *shape) {
  const struct dimension *end = shape->dimensions + shape->rank - 1;
  uint64_t bytes = end->count * end->stride;
  while (end > shape->dimensions && (end[-1].stride == bytes || end[-1].count == 1))
    bytes *= (--end)->count;
  if (bytes)
    add_runs(batch, motion, start, shape->dimensions, end, bytes);
}

// Descriptions come in the order of their entries, but clang before 22 can put them into the places of others.
void update(void *place, int64_t device, int32_t count, const uintptr_t *bases, const uintptr_t *starts,
            const uint64_t *sizes, const uint64_t *types, void **names, void **mappers) {
  struct batch batch;
  batch.place = place, batch.device = device, batch.count = 0;
  for (int32_t i = 0, next = 0; i < count; i++) {
    uintptr_t start = description_in(starts[i]) ? description_in(starts[i])->first_element : starts[i];
    struct motion motion = {types[i] & ~MAP_NON_CONTIGUOUS, names ? names[i] : NULL, mappers ? mappers[i] : NULL};
    if (!(types[i] & MAP_NON_CONTIGUOUS)) {
      add_entry(&batch, motion, bases[i], start, sizes[i]);
      continue;
    }
    while (next < count && !description_in(starts[next]))
      next++;
    if (next == count)
      dprintf(2, "ompforge: clang lost the shape of a section in a target update; give each its own directive\n"), abort();
    add_section(&batch, motion, start, description_in(starts[next++]));
  }
  send(&batch);
  for (int32_t i = 0; i < count; i++)
    free(description_in(starts[i]));
}
