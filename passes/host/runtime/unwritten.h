// Finds the copies back that would bring only what the same region has just uploaded.
#pragma once
#include "service.h"

struct uploaded {
  uintptr_t host;
  uint64_t device, bytes;
};

// The uploads of one region that its kernel cannot have written.
struct unwritten {
  unsigned count;
  struct uploaded blocks[32];
};

static void note_upload(struct unwritten *unwritten, struct uploaded block) {
  if (unwritten->count < COUNT(unwritten->blocks))
    unwritten->blocks[unwritten->count++] = block;
}

// All pointers into one mapping are moved by the same distance.
static void forget_moved_by(struct unwritten *unwritten, uint64_t distance) {
  for (unsigned i = unwritten->count; i-- > 0;)
    if (unwritten->blocks[i].device - unwritten->blocks[i].host == distance)
      unwritten->blocks[i] = unwritten->blocks[--unwritten->count];
}

// Without `always`, a region uploads only to mappings that it has made, which no pointer from outside it leads to.
// `maps` is the number of the arguments' entries, and `parameters` are the region's on the device.
static void forget_written(struct unwritten *unwritten, const struct site *site, const struct arguments *arguments,
                           unsigned maps, const uint64_t *parameters) {
  for (unsigned i = 0, count = 0; i < maps; i++) {
    uint64_t type = arguments->types[i];
    if (site->chases || (type != MAP_ATTACH && type & ~(MAP_INERT_IF_PRESENT | MAP_PRIVATE)))
      unwritten->count = 0;
    if (type & MAP_PARAMETER && site->written >> count & 1)
      forget_moved_by(unwritten, parameters[count] - arguments->bases[i]);
    count += !!(type & MAP_PARAMETER);
  }
}

static bool is_unwritten(const struct unwritten *unwritten, struct uploaded block) {
  for (unsigned i = 0; i < unwritten->count; i++)
    if (!__builtin_memcmp(&unwritten->blocks[i], &block, sizeof block))
      return true;
  return false;
}
