// Spares a region that maps Fortran descriptors their copies, and so lets it be launched directly.
//
// flang maps an array's descriptor `always, to` at each launch, and attaches the array to it. A kernel that only
// reads the descriptor gets a copy that never changes instead. Each content is uploaded once.
//
// If the descriptor is mapped too, libomptarget runs the region whenever that copy is out of date, since it may come back.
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
  // Of mapped descriptors, by a hash of their device address: a hash of what a region last sent there, or zero.
  struct sent {
    uint64_t device, bytes, content;
  } sent[256];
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

static uint64_t hash_of_words(const uint64_t *words, uint64_t bytes) {
  uint64_t hash = 1;
  for (unsigned i = 0; i < bytes / sizeof *words; i++)
    hash = mix(hash, words[i]);
  return hash | 1;
}

static struct sent *sent_to(struct descriptors *all, uint64_t device) { return &all->sent[mix(0, device) % COUNT(all->sent)]; }

// Hears of each of libomptarget's uploads. Only a region that sends the words after the address also attaches anew.
static void note_descriptor_upload(struct queue *queue, uint64_t to, const uint64_t *from, size_t bytes, bool is_of_region) {
  if (!queue || __atomic_load_n(&queue->is_shared, __ATOMIC_RELAXED) || !queue->descriptors)
    return;
  struct sent *rest = sent_to(queue->descriptors, to - sizeof *from), *whole = sent_to(queue->descriptors, to);
  if (rest->device == to - sizeof *from)
    rest->content = is_of_region && rest->bytes == bytes + sizeof *from ? hash_of_words(from - 1, rest->bytes) : 0;
  if (whole->device == to && !is_of_region)
    whole->content = 0;
}

// With the lock held.
static bool provide_descriptors(struct queue *queue) {
  uint64_t device;
  if (!queue->descriptors && !driver.allocate(&device, sizeof queue->descriptors->words))
    queue->descriptors = allocate(sizeof *queue->descriptors), queue->descriptors->device = device;
  return queue->descriptors;
}

// With the lock held. If not, the next upload there is noted.
static bool is_up_to_date(struct descriptors *all, uint64_t device, const uint64_t *words, uint64_t bytes) {
  struct sent *sent = sent_to(all, device);
  if (sent->device != device || sent->bytes != bytes)
    *sent = (struct sent){device, bytes};
  return sent->content == hash_of_words(words, bytes);
}

// With the lock held. Zero if there is no room.
static uint64_t find_or_upload(struct queue *queue, const uint64_t *words, unsigned count) {
  struct descriptors *all = queue->descriptors;
  unsigned bytes = count * sizeof *words, *place = &all->places[(hash_of_words(words, bytes) >> 1) % COUNT(all->places)];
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
  const struct address *mapped = look_up(start, bytes, request->device);
  uint64_t own = mapped ? mapped->device : 0;
  if (request->site->written >> parameter & 1 || (may_need_own && own))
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
  bool suits = !queue->is_shared && provide_descriptors(queue) &&
               (!own || is_up_to_date(queue->descriptors, own, (const uint64_t *)start, bytes));
  uint64_t copy = suits ? find_or_upload(queue, words, bytes / sizeof *words) : 0;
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
