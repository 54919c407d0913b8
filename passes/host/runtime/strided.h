// A `target update` of sections with gaps, as runs of bytes. src/strided.rs emits the calls.
#pragma once
#include "system.h"

// In bytes. It is on the heap, since an update with `nowait` may run much later.
struct dimension {
  struct dimension *inner;
  int64_t offset, count, stride, element;
};

// The top two bits of the size of an entry that holds its outermost dimension there. clang's own may be negative.
static const uint64_t DESCRIBED = 2ul << 62;

static struct dimension *dimension_in(uint64_t size) { return size >> 62 == DESCRIBED >> 62 ? (void *)(size ^ DESCRIBED) : NULL; }

static bool is_one_run(const struct dimension *it) { return !it->inner && it->stride == it->element; }

// All but `element` and `whole` count elements. A negative length is that of the `whole` array after those `skipped`.
uint64_t dimension(uint64_t inner, int64_t first, int64_t length, int64_t stride, int64_t element, int64_t whole,
                   int64_t skipped) {
  if (length < 0)
    length = element && stride > 0 ? (whole / element - skipped + stride - 1) / stride : 0;
  struct dimension *it = allocate_uncleared(sizeof *it);
  *it = (struct dimension){dimension_in(inner), first * element, length, stride * element, element};
  // Whole rows are elements like any others.
  if (it->inner && is_one_run(it->inner) && !it->inner->offset && it->inner->count * it->inner->element == element)
    free(it->inner), it->inner = NULL;
  return (uintptr_t)it | DESCRIBED;
}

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

static void add_entry(struct batch *it, const struct motion *motion, uintptr_t base, uintptr_t start, uint64_t bytes) {
  if (it->count == COUNT(it->starts))
    send(it);
  unsigned i = it->count++;
  it->bases[i] = base, it->starts[i] = start, it->sizes[i] = bytes;
  it->types[i] = motion->type, it->names[i] = motion->name, it->mappers[i] = motion->mapper;
}

static void add_runs(struct batch *batch, const struct motion *motion, uintptr_t start, const struct dimension *it) {
  start += it->offset;
  if (is_one_run(it) && it->count > 0)
    add_entry(batch, motion, start, start, it->count * it->element);
  for (int64_t i = 0; !is_one_run(it) && i < it->count; i++)
    if (it->inner)
      add_runs(batch, motion, start + i * it->stride, it->inner);
    else
      add_entry(batch, motion, start + i * it->stride, start + i * it->stride, it->element);
}

void update(void *place, int64_t device, int32_t count, const uintptr_t *bases, const uintptr_t *starts,
            const uint64_t *sizes, const uint64_t *types, void **names, void **mappers) {
  struct batch batch;
  batch.place = place, batch.device = device, batch.count = 0;
  for (int32_t i = 0; i < count; i++) {
    struct motion motion = {types[i], names ? names[i] : NULL, mappers ? mappers[i] : NULL};
    struct dimension *shape = dimension_in(sizes[i]);
    if (shape)
      add_runs(&batch, &motion, starts[i], shape);
    else
      add_entry(&batch, &motion, bases[i], starts[i], sizes[i]);
    for (struct dimension *inner; shape; shape = inner)
      inner = shape->inner, free(shape);
  }
  send(&batch);
}
