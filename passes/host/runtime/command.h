// A kernel as the driver knows it, and one launch of it.
#pragma once
#include "driver.h"
#include "service.h"

// One parameter is the launch record, and the rest are the region's. A record that is last has an entry among the maps.
enum { MOST_PARAMETERS = 1 + MOST_REGION_PARAMETERS, FIRST_OF_REGION = !RECORD_IS_LAST };

static unsigned record_index(unsigned parameter_count) { return RECORD_IS_LAST ? parameter_count - 1 : 0; }

// What libomptarget made of a launch's clauses and its loop.
struct shape {
  uint32_t teams, threads, shared_bytes;
  uint64_t iterations;
  struct geometry geometry;
};

// One for each site and device. It outlives a library that is closed, so it points into none.
struct kernel {
  struct kernel *next_of_site, *next_of_queue;
  struct queue *queue;
  int device;
  void *function;
  uint32_t mark, parameter_count;
  // It has a faster version for launches in which these of the region's parameters lie apart.
  uint64_t separate;
  // Whether it waits for the kernel before it by itself, so that the driver may start it early.
  bool is_dependent;
  // When it was last launched, by the count of its thread's drains.
  uint64_t last_drain;
  bool needs_scratch;
  // For a launch, or for each of its blocks.
  uint64_t scratch_bytes;
  unsigned shape_count;
  struct shape shapes[8];
  char label[];
};

struct command {
  const struct kernel *kernel;
  struct geometry geometry;
  uint64_t parameters[MOST_PARAMETERS];
};

static size_t parameter_bytes(const struct command *command) {
  return command->kernel->parameter_count * sizeof *command->parameters;
}

static void copy_command(struct command *to, const struct command *from) {
  __builtin_memcpy(to, from, offsetof(struct command, parameters) + parameter_bytes(from));
}

static bool is_same_command(const struct command *one, const struct command *other) {
  if (one->kernel != other->kernel || __builtin_memcmp(&one->geometry, &other->geometry, sizeof one->geometry))
    return false;
  return !__builtin_memcmp(one->parameters, other->parameters, parameter_bytes(one));
}

static uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

static uint64_t hash_of(const struct command *command) {
  uint64_t hash = mix(mix(0, (uintptr_t)command->kernel), command->geometry.blocks[0]);
  for (unsigned i = 0; i < command->kernel->parameter_count; i++)
    hash = mix(hash, command->parameters[i]);
  return hash;
}

static int issue(const struct command *command, void *stream) {
  struct launch_attribute dependent = {.id = DEPENDENT_LAUNCH_ATTRIBUTE, .value = {true}};
  struct launch_configuration configuration = {command->geometry, stream, &dependent, command->kernel->is_dependent};
  return driver.launch_with(&configuration, command->kernel->function, NULL,
                            PACKED(command->parameters, parameter_bytes(command)));
}
