// Finds NVIDIA's driver and libomptarget, and the pointers through which one calls the other.
#pragma once
#include "elf.h"

enum { AT_BASE = 7 };

struct process {
  struct object driver, offload;
  bool has_seen_runtime;
  // The loader lists itself among the objects that the program started with, and those are never unloaded.
  bool keeps_runtime;
};

static int visit(struct object *object, size_t bytes, void *data) {
  struct process *process = data;
  uint64_t name_offset = dynamic_entry(object, DT_SONAME);
  const char *name = name_offset ? (char *)dynamic_table(object, DT_STRTAB) + name_offset : "";
  if (after("libcuda.so.", name))
    process->driver = *object;
  if (after("libomptarget.so.", name))
    process->offload = *object;
  if (object->base && object->base == __getauxval(AT_BASE))
    process->keeps_runtime = process->has_seen_runtime;
  process->has_seen_runtime |= has_in_segment(object, PT_LOAD, visit);
  return 0;
}

static struct process read_process(void) {
  struct process process = {0};
  dl_iterate_phdr(visit, &process);
  return process;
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
