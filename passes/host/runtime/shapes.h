// The geometries that libomptarget has chosen for a kernel, which direct launches repeat.
#pragma once
#include "routing.h"

enum { WITHOUT_TEAMS = -1 };

// Taken before libomptarget runs, which changes the arguments.
static struct shape shape_of(const struct request *request) {
  const struct arguments *arguments = request->arguments;
  uint32_t teams = request->teams == WITHOUT_TEAMS ? 1 : arguments->teams[0];
  // libomptarget looks at the loop only to choose the teams.
  return (struct shape){teams, arguments->threads[0], arguments->shared_bytes, teams ? 0 : arguments->iterations};
}

// Fills in the geometry. If libomptarget has granted a number of teams, it grants any smaller one.
static bool recall(const struct kernel *kernel, struct shape *shape) {
  for (unsigned i = 0; i < kernel->shape_count && i < COUNT(kernel->shapes); i++) {
    const struct shape *known = &kernel->shapes[i];
    bool is_granted = shape->teams && known->teams && shape->teams <= known->geometry.blocks[0];
    if (known->threads == shape->threads && known->shared_bytes == shape->shared_bytes &&
        known->iterations == shape->iterations && (is_granted || known->teams == shape->teams)) {
      shape->geometry = known->geometry;
      shape->geometry.blocks[0] = is_granted ? shape->teams : known->geometry.blocks[0];
      return true;
    }
  }
  return false;
}

static void remember(struct kernel *kernel, struct shape shape, const struct passage *seen) {
  if (!recall(kernel, &shape))
    shape.geometry = seen->geometry, kernel->shapes[kernel->shape_count++ % COUNT(kernel->shapes)] = shape;
}

static void note_shape(struct kernel *kernel, struct shape shape, const struct passage *seen) {
  lock(&kernel->queue->is_locked);
  remember(kernel, shape, seen);
  unlock(&kernel->queue->is_locked);
}
