// Reads the objects that are loaded. `dlopen` and `dlsym` would wait for any library's constructor, which may
// itself wait for this launch, and would overwrite what `dlerror` holds.
#pragma once
#include "system.h"

enum { PT_LOAD = 1, PT_DYNAMIC = 2, PT_GNU_RELRO = 0x6474e552, PF_W = 2, STT_FUNC = 2 };
enum { DT_HASH = 4, DT_STRTAB = 5, DT_SYMTAB = 6, DT_SONAME = 14, DT_GNU_HASH = 0x6ffffef5 };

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

// Zero if it has no such entry.
static uint64_t dynamic_entry(const struct object *object, uint64_t tag) {
  for (int i = 0; i < object->segment_count; i++)
    if (object->segments[i].type == PT_DYNAMIC)
      for (const uint64_t *entry = (void *)(object->base + object->segments[i].address); entry[0]; entry += 2)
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

static uint32_t symbol_count(const struct object *object) {
  const uint32_t *hash = dynamic_table(object, DT_HASH), *gnu = dynamic_table(object, DT_GNU_HASH);
  if (hash || !gnu)
    return hash ? hash[1] : 0;
  // The last symbol ends the chain of the highest bucket.
  uint32_t bucket_count = gnu[0], first = gnu[1], last = 0;
  const uint32_t *buckets = gnu + 4 + 2 * gnu[2], *chains = buckets + bucket_count;
  for (uint32_t i = 0; i < bucket_count; i++)
    last = buckets[i] > last ? buckets[i] : last;
  while (last >= first && !(chains[last - first] & 1))
    last++;
  return last + 1;
}

static void *exported_function(const struct object *object, const char *name) {
  const struct symbol *symbols = dynamic_table(object, DT_SYMTAB);
  const char *names = dynamic_table(object, DT_STRTAB);
  for (uint32_t i = 0, count = symbol_count(object); i < count; i++) {
    const char *rest = after(name, names + symbols[i].name);
    if (rest && !*rest && symbols[i].section && (symbols[i].kind & 15) == STT_FUNC)
      return (void *)(object->base + symbols[i].address);
  }
  return NULL;
}
