// Whether anything but libomptarget can call NVIDIA's driver, and so make memory that both host and GPU reach.
#pragma once
#include "loader.h"

enum { MOST_OBJECTS = 64 };

// The program and the libraries that it needs, as far as they have been found.
struct search {
  struct object found[MOST_OBJECTS];
  unsigned count;
  // Null stands for the program, which the loader lists first.
  const char *wanted;
};

static int take_if_wanted(struct object *object, size_t bytes, void *data) {
  struct search *search = data;
  if (search->wanted && !is_same(search->wanted, soname(object)) && !is_same(search->wanted, object->path))
    return false;
  for (unsigned i = 0; i < search->count; i++)
    if (search->found[i].segments == object->segments)
      return true;
  if (search->count == MOST_OBJECTS)
    return false;
  search->found[search->count++] = *object;
  return true;
}

// These load libraries, but none that calls the driver behind libomptarget's back.
static bool is_trusted(const struct object *object) {
  static const char prefixes[][16] = {"libomptarget.so", "libomp.so", "libc.so", "libdl.so", "ld-linux"};
  for (unsigned i = 0; i < COUNT(prefixes); i++)
    if (after(prefixes[i], soname(object)))
      return true;
  return is_simulator(object);
}

// The driver is reached by linking it, by loading it, or by looking in what libomptarget has loaded.
static bool may_have_other_clients(const struct process *process) {
  struct search search = {0};
  const char *preloaded = getenv("LD_PRELOAD");
  if ((preloaded && !(process->profiler.path && is_same(preloaded, process->profiler.path))) ||
      !dl_iterate_phdr(take_if_wanted, &search))
    return true;
  for (unsigned i = 0; i < search.count; i++) {
    const struct object *object = &search.found[i];
    if (is_trusted(object))
      continue;
    if (after("libcuda.so", soname(object)) || mentions(object, "dlopen") || mentions(object, "dlmopen") ||
        mentions(object, "dlsym"))
      return true;
    for (const uint64_t *entry = dynamic_entries(object); entry[0]; entry += 2)
      if (entry[0] == DT_NEEDED && (search.wanted = name_at(object, entry[1]), !dl_iterate_phdr(take_if_wanted, &search)))
        return true;
  }
  return false;
}
