// Reads a region's list of maps.
#pragma once
#include "service.h"

struct section {
  uintptr_t start;
  uint64_t bytes;
};

static struct section section_of(const struct arguments *arguments, unsigned entry) {
  return (struct section){arguments->starts[entry], arguments->sizes[entry]};
}

static bool is_same_section(struct section one, struct section other) {
  return one.start == other.start && one.bytes == other.bytes;
}

static bool contains(struct section outer, struct section inner) {
  return inner.start - outer.start <= outer.bytes && inner.bytes <= outer.bytes - (inner.start - outer.start);
}

// A pointer is mapped as a section of no bytes, and may point just past what it belongs to.
static bool meets(struct section block, struct section other) {
  return other.start - block.start < block.bytes + !other.bytes || block.start - other.start < other.bytes;
}

// A pointer between a section and its base leads into that section's copy, but only while the region itself has mapped it.
static bool has_pointer_beside(const struct arguments *arguments, unsigned entry) {
  struct section section = section_of(arguments, entry);
  uintptr_t base = arguments->bases[entry], end = section.start + section.bytes;
  struct section beside = base < section.start ? (struct section){base, section.start - base} : (struct section){end, base - end};
  for (unsigned i = 0; section.bytes && (base < section.start || base > end) && i < arguments->count; i++)
    if (!arguments->sizes[i] && !(arguments->types[i] & MAP_LITERAL) && meets(beside, section_of(arguments, i)))
      return true;
  return false;
}

// Whether each entry only copies a section that is absent, or passes a value or a private copy. An attachment does
// nothing unless the pointer itself is on the device.
static bool has_plain_maps(const struct request *request) {
  const struct arguments *arguments = request->arguments;
  for (unsigned i = 0; i < arguments->count; i++) {
    uint64_t type = arguments->types[i];
    if (type != MAP_ATTACH) {
      if (type & ~(MAP_TO | MAP_FROM | MAP_PARAMETER | MAP_LITERAL | MAP_PRIVATE | MAP_IMPLICIT | MAP_MEMBER_OF) ||
          has_pointer_beside(arguments, i))
        return false;
      continue;
    }
    struct section pointer = {arguments->bases[i], sizeof(void *)};
    if (omp_target_is_present((void *)pointer.start, request->device))
      return false;
    for (unsigned other = 0; other < arguments->count; other++)
      if (!(arguments->types[other] & (MAP_ATTACH | MAP_LITERAL)) && meets(pointer, section_of(arguments, other)))
        return false;
  }
  return true;
}

// What a region with plain maps does with one section of the host's memory.
struct usage {
  // Whether it names the section as a whole.
  bool is_mapped;
  // Whether it also reaches the section in a way that a copy which is there already would change.
  bool is_awkward;
  bool may_be_written;
  // Of the entries that name it, or its members.
  uint64_t type;
};

// `written` has a bit for each parameter through which the kernel may write.
static struct usage usage_of(struct section block, const struct request *request, uint64_t written) {
  const struct arguments *arguments = request->arguments;
  struct usage usage = {0};
  bool has_pointer = false;
  for (unsigned i = 0, count = 0; i < arguments->count; count += !!(arguments->types[i++] & MAP_PARAMETER)) {
    uint64_t type = arguments->types[i], copies = type & (MAP_TO | MAP_FROM | MAP_IMPLICIT);
    bool is_value = type & MAP_LITERAL, is_pointer = count < 64 && request->site->pointers >> count & 1;
    struct section section = is_value ? (struct section){arguments->bases[i], 0} : section_of(arguments, i);
    if (type == MAP_ATTACH || (is_value && !is_pointer) || !meets(block, section))
      continue;
    usage.may_be_written |= written == ~0ul || (type & MAP_PARAMETER && written >> count & 1);
    if (is_value || type & MAP_PRIVATE) {
      usage.is_awkward = true;
    } else if (!section.bytes) {
      has_pointer = true;
    } else if (type & MAP_MEMBER_OF) {
      usage.is_awkward |= copies != MAP_TO || block.bytes >= SMALLEST_WATCHED || !contains(block, section);
      usage.type |= MAP_TO;
    } else {
      usage.is_awkward |= !is_same_section(block, section) || (usage.is_mapped && copies != usage.type);
      usage.is_mapped = true, usage.type |= copies;
    }
  }
  // The kernel would get no address for it.
  usage.is_awkward |= has_pointer && !usage.is_mapped;
  return usage;
}
