// Spares a region that maps Fortran descriptors their copies, and so lets it be launched directly.
//
// flang maps an array's descriptor `always, to` at each launch, and attaches the array to it. A kernel that only
// reads the descriptor gets a copy that never changes instead. Each content is uploaded once.
//
// The device's own copy, if it has one, then stays as it was. OpenMP attaches only when a mapping is new.
#pragma once
#include "addresses.h"
#include "queue.h"

// flang's entries for one array: the descriptor, its parts before and after the address, the address, and the data.
enum { WHOLE, BEFORE_ADDRESS, AFTER_ADDRESS, ADDRESS, DATA, ENTRIES_OF_ARRAY };

enum { MOST_DESCRIPTOR_WORDS = 64, DESCRIPTOR_ROOM = 32 << 10, MOST_ENTRIES = 128 };

// The same words on the device and here. New ones are only appended, until there is no room.
struct descriptors {
  uint64_t device;
  unsigned used;
  // By a hash of the content: where it was last put.
  unsigned places[1024];
  uint64_t words[DESCRIPTOR_ROOM];
};

// A region's arguments, with a value in place of each array's entries.
struct substitute {
  struct arguments arguments;
  uint64_t bases[MOST_ENTRIES], starts[MOST_ENTRIES], sizes[MOST_ENTRIES], types[MOST_ENTRIES];
};

static bool starts_array(const struct arguments *arguments, unsigned first) {
  const uint64_t *types = arguments->types + first, *starts = arguments->starts + first;
  const uint64_t *sizes = arguments->sizes + first, word = sizeof(uint64_t);
  if (arguments->count - first < ENTRIES_OF_ARRAY || types[WHOLE] != MAP_PARAMETER)
    return false;
  uint64_t member = (first + 1ul) << MAP_PARENT_SHIFT, start = starts[WHOLE], bytes = sizes[WHOLE];
  uint64_t optional = MAP_IMPLICIT | MAP_TO | MAP_FROM;
  return (types[BEFORE_ADDRESS] & ~MAP_IMPLICIT) == (member | MAP_ALWAYS | MAP_TO) && !sizes[BEFORE_ADDRESS] &&
         types[AFTER_ADDRESS] == types[BEFORE_ADDRESS] && starts[AFTER_ADDRESS] == start + word &&
         sizes[AFTER_ADDRESS] == bytes - word && (types[ADDRESS] & ~optional) == member && starts[ADDRESS] == start &&
         (types[DATA] & ~optional) == (member | MAP_POINTER_AND_OBJECT) && arguments->bases[first + DATA] == start &&
         arguments->bases[first] == start && bytes % word == 0 && bytes > word && bytes / word <= MOST_DESCRIPTOR_WORDS;
}

// With the lock held. Zero if there is no room.
static uint64_t find_or_upload(struct queue *queue, const uint64_t *words, unsigned count) {
  uint64_t hash = 0, device;
  if (!queue->descriptors) {
    if (driver.allocate(&device, sizeof queue->descriptors->words))
      return 0;
    queue->descriptors = allocate(sizeof *queue->descriptors), queue->descriptors->device = device;
  }
  struct descriptors *all = queue->descriptors;
  for (unsigned i = 0; i < count; i++)
    hash = mix(hash, words[i]);
  unsigned *place = &all->places[hash % COUNT(all->places)], bytes = count * sizeof *words;
  if (*place + count > all->used || __builtin_memcmp(all->words + *place, words, bytes)) {
    if (all->used + count > DESCRIPTOR_ROOM)
      return 0;
    *place = all->used, all->used += count;
    const void *kept = __builtin_memcpy(all->words + *place, words, bytes);
    check(queue, driver.upload(all->device + *place * sizeof *words, kept, bytes, queue->stream));
  }
  return all->device + *place * sizeof *words;
}

// What the kernel would find on the device, as its parameter number `parameter`. Zero leaves it to libomptarget.
static uint64_t fixed_descriptor(const struct request *request, struct queue *queue, unsigned first,
                                 unsigned parameter) {
  const struct arguments *arguments = request->arguments;
  uint64_t words[MOST_DESCRIPTOR_WORDS], start = arguments->starts[first], bytes = arguments->sizes[first];
  __builtin_memcpy(words, (void *)start, bytes);
  // The kernel may count on the device's own copy: that of a module's variable, or of a pointer that it has set.
  bool may_need_own = !(request->site->pointers >> parameter & 1) || !words[0];
  if (request->site->written >> parameter & 1 || (may_need_own && look_up(start, bytes, request->device)))
    return 0;
  if (words[0]) {
    uint64_t data = arguments->starts[first + DATA];
    const struct address *found = look_up(data, arguments->sizes[first + DATA], request->device);
    if (!found || !found->is_private)
      return 0;
    words[0] += found->device - data;
  }
  lock(&queue->is_locked);
  note_thread(queue);
  uint64_t copy = queue->is_shared ? 0 : find_or_upload(queue, words, bytes / sizeof *words);
  unlock(&queue->is_locked);
  return copy;
}

// Starts afresh when a launch might not fit, once no kernel or upload uses what is there.
static void make_room_for_descriptors(struct queue *queue) {
  lock(&queue->is_locked);
  note_thread(queue);
  bool is_full = !queue->is_shared && queue->descriptors &&
                 queue->descriptors->used + MOST_REGION_PARAMETERS * MOST_DESCRIPTOR_WORDS > DESCRIPTOR_ROOM;
  unlock(&queue->is_locked);
  if (is_full)
    wait_for(queue), queue->descriptors->used = 0;
}

// Returns whether the region has descriptors, and `out` stands for its arguments. The context must be the current one.
static bool substitute_descriptors(const struct request *request, struct queue *queue, struct substitute *out) {
  const struct arguments *in = request->arguments;
  unsigned count = 0, parameters = 0, arrays = 0;
  for (unsigned i = 0; i < in->count; count++) {
    // A member names its structure by the entry's number, which changes.
    if (count == MOST_ENTRIES || in->types[i] & MAP_MEMBER_OF ||
        parameters + !!(in->types[i] & MAP_PARAMETER) > MOST_REGION_PARAMETERS)
      return false;
    out->bases[count] = in->bases[i], out->starts[count] = in->starts[i];
    out->sizes[count] = in->sizes[i], out->types[count] = in->types[i];
    bool is_array = starts_array(in, i);
    if (is_array) {
      if (!arrays++)
        make_room_for_descriptors(queue);
      out->types[count] = MAP_LITERAL | MAP_PARAMETER;
      if (!(out->bases[count] = fixed_descriptor(request, queue, i, parameters)))
        return false;
    }
    parameters += !!(in->types[i] & MAP_PARAMETER);
    i += is_array ? ENTRIES_OF_ARRAY : 1;
  }
  out->arguments = *in, out->arguments.count = count, out->arguments.names = NULL;
  out->arguments.bases = out->bases, out->arguments.starts = out->starts;
  out->arguments.sizes = out->sizes, out->arguments.types = out->types;
  return arrays;
}
