// Reads the objects that are loaded. `dlopen` and `dlsym` would wait for any library's constructor, which may
// itself wait for this launch, and would overwrite what `dlerror` holds.
#pragma once
#include "system.h"

enum { PT_LOAD = 1, PT_DYNAMIC = 2, PT_GNU_RELRO = 0x6474e552, PF_W = 2, STT_FUNC = 2 };
enum { DT_NEEDED = 1, DT_HASH = 4, DT_STRTAB = 5, DT_SYMTAB = 6, DT_SONAME = 14, DT_GNU_HASH = 0x6ffffef5 };

struct segment {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_bytes, bytes, alignment;
};

struct symbol {
  uint32_t name;
  uint8_t kind, visibility;
  uint16_t section;
  uint64_t address, bytes;
};

// One with no segments stands for none.
struct object {
  uintptr_t base;
  const char *path;
  const struct segment *segments;
  uint16_t segment_count;
};

int dl_iterate_phdr(int (*visit)(struct object *object, size_t bytes, void *data), void *data);

static bool has_in_segment(const struct object *object, uint32_t type, const void *address) {
  for (int i = 0; i < object->segment_count; i++) {
    const struct segment *segment = &object->segments[i];
    if (segment->type == type && (uintptr_t)address - object->base - segment->address < segment->bytes)
      return true;
  }
  return false;
}

// Pairs of a tag and a value, up to a tag of zero.
static const uint64_t *dynamic_entries(const struct object *object) {
  static const uint64_t none[2];
  for (int i = 0; i < object->segment_count; i++)
    if (object->segments[i].type == PT_DYNAMIC)
      return (void *)(object->base + object->segments[i].address);
  return none;
}

// Zero if it has no such entry.
static uint64_t dynamic_entry(const struct object *object, uint64_t tag) {
  for (const uint64_t *entry = dynamic_entries(object); entry[0]; entry += 2)
    if (entry[0] == tag)
      return entry[1];
  return 0;
}

// The loader relocates the entries that it can write to.
static const void *dynamic_table(const struct object *object, uint64_t tag) {
  uint64_t entry = dynamic_entry(object, tag);
  return (void *)(entry && entry < object->base ? object->base + entry : entry);
}

// What follows `prefix` in `text`, or null if it starts otherwise.
static const char *after(const char *prefix, const char *text) {
  for (; *prefix; prefix++, text++)
    if (*prefix != *text)
      return NULL;
  return text;
}

static bool is_same(const char *text, const char *other) {
  const char *rest = after(text, other);
  return rest && !*rest;
}

static const char *name_at(const struct object *object, uint64_t offset) {
  return offset ? (const char *)dynamic_table(object, DT_STRTAB) + offset : "";
}

static const char *soname(const struct object *object) { return name_at(object, dynamic_entry(object, DT_SONAME)); }

// Some of an object's dynamic symbols, by number.
struct range {
  uint32_t start, end;
};

// Those among which a definition of `name` would be. Only GNU's table narrows them down.
static struct range candidates(const struct object *object, const char *name) {
  const uint32_t *plain = dynamic_table(object, DT_HASH), *gnu = dynamic_table(object, DT_GNU_HASH);
  if (!gnu)
    return (struct range){0, plain ? plain[1] : 0};
  uint32_t bucket_count = gnu[0], first_hashed = gnu[1], hash = 5381;
  const uint32_t *buckets = gnu + 4 + 2 * gnu[2], *chains = buckets + bucket_count;
  for (; *name; name++)
    hash = 33 * hash + (uint8_t)*name;
  uint32_t start = buckets[hash % bucket_count], last = start;
  while (start && !(chains[last - first_hashed] & 1))
    last++;
  return (struct range){start, start ? last + 1 : 0};
}

static const struct symbol *find_symbol(const struct object *object, struct range range, const char *name) {
  const struct symbol *symbols = dynamic_table(object, DT_SYMTAB);
  const char *names = dynamic_table(object, DT_STRTAB);
  for (uint32_t i = range.start; i < range.end; i++)
    if (is_same(name, names + symbols[i].name))
      return &symbols[i];
  return NULL;
}

static void *exported_function(const struct object *object, const char *name) {
  const struct symbol *symbol = find_symbol(object, candidates(object, name), name);
  return symbol && symbol->section && (symbol->kind & 15) == STT_FUNC ? (void *)(object->base + symbol->address) : NULL;
}

// Whether it defines or imports `name`. GNU's table leaves most imports out, and lists them first.
static bool mentions(const struct object *object, const char *name) {
  const uint32_t *gnu = dynamic_table(object, DT_GNU_HASH);
  return find_symbol(object, candidates(object, name), name) ||
         (gnu && find_symbol(object, (struct range){0, gnu[1]}, name));
}
