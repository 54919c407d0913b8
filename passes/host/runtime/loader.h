// Finds libraries that are loaded already, and the pointers through which one of them calls another.
#pragma once
#include "system.h"

// Code may only call a weak symbol that the link saw. Its address must come from data.
static void *(*volatile const open_library)(const char *, int) = dlopen;
static void *(*volatile const find_symbol)(void *, const char *) = dlsym;

static void *loaded_library(const char *name) {
  return open_library && find_symbol ? open_library(name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

static bool holds(const struct object *object, const struct segment *segment, const void *address) {
  return (uintptr_t)address - object->base - segment->address < segment->bytes;
}

static bool has_in_segment(const struct object *object, uint32_t type, const void *address) {
  for (int i = 0; i < object->segment_count; i++)
    if (object->segments[i].type == type && holds(object, &object->segments[i], address))
      return true;
  return false;
}

struct search {
  const void *address;
  // It has no segments if no object holds the address.
  struct object holder;
  // The loader lists itself among the objects that the program started with, and those are never unloaded.
  bool is_before_loader;
};

static int visit(struct object *object, size_t bytes, void *data) {
  struct search *search = data;
  if (has_in_segment(object, PT_LOAD, search->address))
    search->holder = *object;
  else if (object->base && object->base == getauxval(AT_BASE))
    search->is_before_loader = search->holder.segment_count != 0;
  return 0;
}

static struct search search_objects(const void *address) {
  struct search search = {address};
  dl_iterate_phdr(visit, &search);
  return search;
}

// The one writable word of an object that holds this address. Null if there are none, or several.
static void **only_pointer_to(const void *target, const struct object *object) {
  void **found = NULL;
  for (int i = 0; target && i < object->segment_count; i++) {
    const struct segment *segment = &object->segments[i];
    if (segment->type != PT_LOAD || !(segment->flags & PF_W))
      continue;
    uintptr_t start = object->base + segment->address, end = start + segment->bytes;
    for (void **word = (void **)__builtin_align_up(start, sizeof *word); (uintptr_t)(word + 1) <= end; word++) {
      if (__atomic_load_n(word, __ATOMIC_RELAXED) != target)
        continue;
      if (found || has_in_segment(object, PT_GNU_RELRO, word))
        return NULL;
      found = word;
    }
  }
  return found;
}
