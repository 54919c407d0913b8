// Keeps what a region has mapped by itself on the device, for the regions that follow.
//
// The runtime takes one more reference to such a *held* block, as `target data` would, and gives it up at the next
// drain. Until then, the block's value is the device's copy. src/holds/ makes the host say when it touches memory
// that may be a large block. A small block is never newer on the device, and is compared with the host's at each use.
#pragma once
#include "maps.h"
#include "routing.h"

// Other regions' blocks stay while this part of the device's memory is left free. Small maps are not worth the question.
enum { FREE_FRACTION = 4, SMALLEST_PRESSING = 1 << 20 };

struct block {
  struct section section;
  // Whether the host's bytes are out of date.
  bool is_newer;
  // Of a small block: what the device has.
  void *contents;
};

static _Thread_local struct {
  unsigned count;
  int64_t device;
  struct block blocks[32];
} held;

static bool is_small(struct section section) { return section.bytes < SMALLEST_WATCHED; }

// The blocks whose bits are `chosen`, each with the same element of `types`.
static void hand_to_libomptarget(data_call *call, void *place, uint32_t chosen, const uint64_t *types) {
  uint64_t starts[COUNT(held.blocks)], sizes[COUNT(held.blocks)], own_types[COUNT(held.blocks)];
  unsigned count = 0;
  for (unsigned i = 0; i < held.count; i++)
    if (chosen >> i & 1)
      starts[count] = held.blocks[i].section.start, sizes[count] = held.blocks[i].section.bytes,
      own_types[count++] = types[i];
  is_holding = true;
  call(place, held.device, count, starts, starts, sizes, own_types, NULL, NULL);
  is_holding = false;
  forget_addresses();
}

static void release_blocks(uint32_t chosen) {
  if (!chosen)
    return;
  uint64_t types[COUNT(held.blocks)];
  for (unsigned i = 0; i < held.count; i++)
    types[i] = held.blocks[i].is_newer ? MAP_FROM : MAP_IMPLICIT;
  hand_to_libomptarget(__tgt_target_data_end_mapper, NULL, chosen, types);
  for (unsigned i = held.count; i-- > 0;)
    if (chosen >> i & 1)
      free(held.blocks[i].contents), held.blocks[i] = held.blocks[--held.count];
}

static void release_all(void) { release_blocks((1ul << held.count) - 1); }

// The host is about to read or write these bytes.
static void release_touched(struct section touched, bool writes) {
  uint32_t chosen = 0;
  for (unsigned i = 0; i < held.count; i++) {
    const struct block *block = &held.blocks[i];
    chosen |= (uint32_t)(!is_small(block->section) && (writes || block->is_newer) && meets(block->section, touched)) << i;
  }
  release_blocks(chosen);
}

static void release_large(void) { release_touched((struct section){0, -1}, true); }

// Until a kernel has shown itself, it may be another object's copy.
static uint64_t written_by(const struct request *request, const struct kernel *kernel) {
  return kernel && !request->site->chases ? request->site->written : ~0ul;
}

// What the kernel writes must come back, or else the host's value would be lost.
static bool can_share(struct section section, struct usage usage) {
  return !usage.is_awkward && (!usage.may_be_written || (usage.type & MAP_FROM && !is_small(section)));
}

static bool can_hold(const struct request *request, const struct kernel *kernel) {
  const struct queue *queue = kernel ? kernel->queue : current;
  return (!held.count || held.device == request->device) &&
         !(queue && __atomic_load_n(&queue->is_shared, __ATOMIC_RELAXED)) &&
         !(kernel && may_chase_into_host(request->site, queue)) && has_plain_maps(request);
}

static bool is_memory_short(uint64_t wanted) {
  size_t available, total;
  return wanted >= SMALLEST_PRESSING &&
         (driver.free_memory(&available, &total) || available < wanted + total / FREE_FRACTION);
}

// Gives up the blocks that the region cannot use as they are, and any that might keep it from getting memory.
static void release_in_the_way(const struct request *request, const struct kernel *kernel) {
  if (!can_hold(request, kernel))
    return release_all();
  const struct arguments *arguments = request->arguments;
  uint32_t awkward = 0, unused = 0;
  uint64_t wanted = 0;
  for (unsigned i = 0; i < held.count; i++) {
    struct usage usage = usage_of(held.blocks[i].section, request, written_by(request, kernel));
    awkward |= (uint32_t)!can_share(held.blocks[i].section, usage) << i;
    unused |= (uint32_t)(!usage.is_mapped && !is_small(held.blocks[i].section)) << i;
  }
  for (unsigned i = 0; unused && i < arguments->count; i++)
    if (arguments->sizes[i] >= SMALLEST_PRESSING && !omp_target_is_present((void *)arguments->starts[i], request->device))
      wanted += arguments->sizes[i];
  release_blocks(awkward | (is_memory_short(wanted) ? unused : 0));
}

// Uploads the region's small blocks that the host has changed. The queue is the entered one.
static void refresh_small(const struct request *request, struct queue *queue) {
  for (struct block *block = held.blocks; block < held.blocks + held.count; block++) {
    const void *now = (void *)block->section.start;
    size_t bytes = block->section.bytes;
    if (!block->contents || !(usage_of(block->section, request, 0).type & MAP_TO) || !__builtin_memcmp(block->contents, now, bytes))
      continue;
    __builtin_memcpy(block->contents, now, bytes);
    const void *copy = keep_for_upload(queue, now, bytes);
    uint64_t address = look_up(block->section.start, bytes, held.device)->device;
    lock(&queue->is_locked);
    become_debtor(queue);
    check(queue, end_run(&queue->runs, queue->stream));
    check(queue, driver.upload(address, copy, bytes, queue->stream));
    unlock(&queue->is_locked);
  }
}

static bool is_held(struct section section) {
  for (unsigned i = 0; i < held.count; i++)
    if (meets(held.blocks[i].section, section))
      return true;
  return false;
}

// Maps what the region would and the runtime can keep. Returns whether there was any.
static bool hold(const struct request *request, const struct kernel *kernel, bool takes_small) {
  if (!(request->keeps_maps || takes_small) || !can_hold(request, kernel))
    return false;
  const struct arguments *arguments = request->arguments;
  uint64_t types[COUNT(held.blocks)];
  unsigned first = held.count;
  for (unsigned i = 0; i < arguments->count && held.count < COUNT(held.blocks); i++) {
    struct section section = section_of(arguments, i);
    bool is_wanted = section.bytes && (is_small(section) ? takes_small : request->keeps_maps);
    if (!is_wanted || arguments->types[i] & (MAP_ATTACH | MAP_LITERAL | MAP_MEMBER_OF) || is_held(section))
      continue;
    struct usage usage = usage_of(section, request, written_by(request, kernel));
    // A kernel could reach pinned memory without a map.
    if (can_share(section, usage) && (usage.type & MAP_TO || usage.may_be_written) &&
        !omp_target_is_present((void *)section.start, request->device) &&
        !omp_target_is_present((char *)section.start + section.bytes - 1, request->device) &&
        is_memory_of_type(PAGEABLE_MEMORY, section.start))
      types[held.count] = usage.type & ~MAP_FROM, held.blocks[held.count++] = (struct block){section};
  }
  if (held.count == first)
    return false;
  held.device = request->device;
  hand_to_libomptarget(__tgt_target_data_begin_mapper, request->place, -1u << first, types);

  // An implicit map takes only the part that it finds on the device.
  uint32_t partial = 0;
  for (unsigned i = first; i < held.count; i++) {
    struct section section = held.blocks[i].section;
    partial |= (uint32_t)!translate(section.start, section.bytes, held.device) << i;
    if (is_small(section))
      held.blocks[i].contents = __builtin_memcpy(allocate_uncleared(section.bytes), (void *)section.start, section.bytes);
  }
  release_blocks(partial);
  return true;
}

// The blocks that a region names, as bits, if its kernel turns out to write at all and if it writes as its site says.
struct writes {
  uint32_t at_most, if_known;
};

// Taken before libomptarget runs, which changes the arguments.
static struct writes writes_of(const struct request *request) {
  struct writes writes = {0};
  for (unsigned i = 0; i < held.count; i++) {
    struct usage usage = usage_of(held.blocks[i].section, request, request->site->chases ? ~0ul : request->site->written);
    bool comes_back = usage.type & MAP_FROM && !is_small(held.blocks[i].section);
    writes.at_most |= (uint32_t)comes_back << i, writes.if_known |= (uint32_t)(comes_back && usage.may_be_written) << i;
  }
  return writes;
}

static void note_newer(uint32_t written) {
  for (unsigned i = 0; i < held.count; i++)
    held.blocks[i].is_newer |= written >> i & 1;
}
