// Whether a region's user-defined mappers would only name what is on the device, and attached, already.
//
// libomptarget uploads and waits for each element at every launch. The mappers themselves are quick, so they still run
// each time, but a list that they have given since the last drain is not looked up again.
#pragma once
#include "addresses.h"
#include "maps.h"

// libomptarget's MapComponentInfoTy, and the `llvm::SmallVector` of them that is a mapper's handle.
struct component {
  uintptr_t base, start;
  uint64_t bytes, type;
  void *name;
};

struct components {
  struct component *all;
  uint32_t count, capacity;
  struct component first;
};

typedef void mapper(struct components *, uintptr_t base, uintptr_t start, uint64_t bytes, uint64_t type, void *name);

static _Thread_local struct {
  uint64_t epoch, hash;
} settled_lists[16];

// Zero if a component does anything even to data that is present.
static uint64_t hash_of_inert(const struct components *list) {
  uint64_t hash = list->count;
  for (const struct component *each = list->all; each < list->all + list->count; each++) {
    if (each->type != MAP_ATTACH && each->type & ~(MAP_INERT_IF_PRESENT | MAP_POINTER_AND_OBJECT))
      return 0;
    hash = mix(mix(mix(hash, each->base + !(each->type & MAP_POINTER_AND_OBJECT)), each->start), each->bytes);
  }
  return hash | 1;
}

static bool read_device(void *to, struct section section, int device) {
  uint64_t address = translate(section.start, section.bytes, device);
  return address && !omp_target_memcpy(to, (void *)address, section.bytes, 0, 0, omp_get_initial_device(), device);
}

// `image` is the device's copy of the `mapped` section, in which most pointers lie.
static bool is_settled(const struct component *it, struct section mapped, const char *image, int device) {
  uint64_t target = it->start ? translate(it->start, it->bytes, device) : 0, attached;
  if (it->type == MAP_ATTACH || !(it->type & MAP_POINTER_AND_OBJECT))
    return it->type == MAP_ATTACH || target;
  struct section pointer = {it->base, sizeof attached};
  if (contains(mapped, pointer))
    __builtin_memcpy(&attached, image + (pointer.start - mapped.start), sizeof attached);
  else if (!read_device(&attached, pointer, device))
    return false;
  return (target || !(it->start || it->bytes)) && attached == target + (*(const uintptr_t *)it->base - it->start);
}

static bool are_settled(const struct components *list, struct section mapped, int device) {
  char *image = allocate_uncleared(mapped.bytes);
  bool holds = read_device(image, mapped, device);
  for (unsigned i = 0; holds && i < list->count; i++)
    holds = is_settled(&list->all[i], mapped, image, device);
  free(image);
  return holds;
}

static bool mapper_does_nothing(const struct request *request, unsigned entry) {
  const struct arguments *arguments = request->arguments;
  struct section mapped = section_of(arguments, entry);
  if (!mapped.bytes || !look_up(mapped.start, mapped.bytes, request->device))
    return false;
  struct components list = {&list.first, 0, 1};
  ((mapper *)arguments->mappers[entry])(&list, arguments->bases[entry], mapped.start, mapped.bytes, arguments->types[entry], NULL);
  uint64_t hash = hash_of_inert(&list);
  __auto_type known = &settled_lists[(hash >> 1) % COUNT(settled_lists)];
  bool holds = hash && ((known->hash == hash && known->epoch == addresses.epoch) || are_settled(&list, mapped, request->device));
  if (holds)
    known->hash = hash, known->epoch = addresses.epoch;
  if (list.all != &list.first)
    free(list.all);
  return holds;
}

static bool mappers_do_nothing(const struct request *request) {
  bool holds = true;
  for (unsigned i = 0; holds && i < request->arguments->count; i++)
    holds = !request->arguments->mappers[i] || mapper_does_nothing(request, i);
  return holds;
}
