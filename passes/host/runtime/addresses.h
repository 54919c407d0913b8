// The device's addresses for a region's parameters, and whether the host can see the memory behind them.
//
// A thread remembers what it has looked up until it next runs code that might change a mapping.
#pragma once
#include "allocations.h"

// As a size, it stands for an address that is the device's already.
static const uint64_t UNTRANSLATED = -1;

struct address {
  uintptr_t host;
  uint64_t bytes, epoch, device;
  bool is_private, has_allocation;
  struct allocation allocation;
};

static _Thread_local struct {
  uint64_t epoch;
  struct address entries[128];
} addresses;

static void forget_addresses(void) { addresses.epoch++; }

// Whether only the device can touch it. Nothing touches a null pointer.
static bool is_private(uint64_t address) { return !address || is_memory_of_type(DEVICE_MEMORY, address); }

// Zero unless all of it is mapped. No legal region names a section that spans two mappings.
static uint64_t translate(uintptr_t host, uint64_t bytes, int device) {
  uint64_t first = (uintptr_t)omp_get_mapped_ptr((void *)host, device);
  bool is_whole = bytes <= 1 || (uintptr_t)omp_get_mapped_ptr((void *)(host + bytes - 1), device) == first + bytes - 1;
  return is_whole ? first : 0;
}

// Null if it is not mapped.
static struct address *look_up(uintptr_t host, uint64_t bytes, int device) {
  struct address *entry = &addresses.entries[mix(mix(0, host), bytes) % COUNT(addresses.entries)];
  if (entry->epoch == addresses.epoch && entry->host == host && entry->bytes == bytes)
    return entry;
  // A null pointer stays one, and libomptarget would complain of the question.
  bool stays = bytes == UNTRANSLATED || (!host && !bytes);
  uint64_t found = stays || !host ? host : translate(host, bytes, device);
  if (!found && !stays)
    return NULL;
  *entry = (struct address){host, bytes, addresses.epoch, found, is_private(found)};
  return entry;
}

static struct allocation allocation_of(struct address *entry) {
  if (!entry->has_allocation)
    entry->allocation = find_allocation(entry->device, entry->bytes == UNTRANSLATED), entry->has_allocation = true;
  return entry->allocation;
}

enum presence { NEEDS_LIBOMPTARGET, PRESENT_AND_PRIVATE, PRESENT };

// Does what libomptarget would for maps that copy nothing, and leaves the region's parameters in `parameters`.
// Unless `allocations` is null, it gets those that it wants, which are all of pointers.
static enum presence find_parameters(const struct request *request, uint64_t *parameters,
                                     struct allocations *allocations) {
  const struct arguments *arguments = request->arguments;
  enum presence presence = PRESENT_AND_PRIVATE;
  for (unsigned i = 0, count = 0; i < arguments->count; i++) {
    uint64_t type = arguments->types[i], base = arguments->bases[i], start = arguments->starts[i];
    bool is_value = type & MAP_LITERAL, is_parameter = type & MAP_PARAMETER;
    // Only a new mapping attaches a pointer.
    if (type == MAP_ATTACH)
      continue;
    if (type & ~MAP_INERT_IF_PRESENT || count + is_parameter > MOST_REGION_PARAMETERS)
      return NEEDS_LIBOMPTARGET;
    bool is_pointer = is_parameter && request->site->pointers >> count & 1;
    if (!is_value || is_pointer) {
      struct address *found = is_value ? look_up(base, UNTRANSLATED, request->device)
                                       : look_up(start, arguments->sizes[i], request->device);
      if (!found)
        return NEEDS_LIBOMPTARGET;
      if (is_pointer && allocations && allocations->wanted >> count & 1)
        allocations->of[count] = allocation_of(found);
      presence = is_pointer && !found->is_private ? PRESENT : presence;
      base = is_value ? base : found->device + (base - start);
    }
    if (is_parameter)
      parameters[count++] = base;
  }
  return presence;
}
