// Finds NVIDIA's driver and libomptarget, and the pointers through which one calls the other.
#pragma once
#include "elf.h"

enum { AT_BASE = 7 };

struct process {
  struct object driver, offload;
  // The simulator stands in for both, and starts the driver's names with SIMULATOR_PREFIX.
  bool is_simulated;
  bool has_tool;
  // `ompforge profile` has put this library in.
  struct object profiler;
  bool has_seen_runtime;
  // The loader lists itself among the objects that the program started with, and those are never unloaded.
  bool keeps_runtime;
};

static bool is_simulator(const struct object *object) {
  return exported_function(object, SIMULATOR_PREFIX "cuLaunchKernel");
}

static int visit(struct object *object, size_t bytes, void *data) {
  struct process *process = data;
  const char *name = soname(object);
  if (is_simulator(object))
    process->driver = process->offload = *object, process->is_simulated = true;
  if (after("libcuda.so.", name) && !process->is_simulated)
    process->driver = *object;
  if (after("libomptarget.so.", name) && !process->is_simulated)
    process->offload = *object;
  if (exported_function(object, "ompforge_profile_wait"))
    process->profiler = *object;
  // libomp has a default, and always tries Archer, which watches only the host.
  if (!after("libomp.so", name) && !after("libarcher.so", name))
    process->has_tool |= exported_function(object, "ompt_start_tool") != NULL;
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
      if (__atomic_load_n(word, __ATOMIC_RELAXED) != target || has_in_segment(object, PT_GNU_RELRO, word))
        continue;
      if (found)
        return NULL;
      found = word;
    }
  }
  return found;
}
