// Which `nowait` regions join the queue at once, and not by way of a helper thread.
#pragma once
#include "launches.h"

// A `nowait` region whose threads each have more iterations than this is not brief.
enum { BRIEF_ITERATIONS_OF_THREAD = 32, FEWEST_THREADS = 32 };

// A region with up to this part of a brief one's iterations ends before the next could be launched.
enum { INSTANT_FRACTION = 8 };
// Longer ones in a row are left to libomp beyond this many, so that the host can work meanwhile.
enum { MOST_BRIEF_TASKS = 4 };

static bool is_brief(const struct request *request) {
  struct shape shape = shape_of(request);
  uint64_t iterations = request->arguments->iterations, threads = shape.threads ? shape.threads : FEWEST_THREADS;
  return iterations && iterations <= request->site->brief_iterations &&
         (!shape.teams || iterations / BRIEF_ITERATIONS_OF_THREAD <= shape.teams * threads);
}

// Regions on several devices are left to helper threads, which run them at the same time.
static bool launch_if_present(const struct request *request) {
  struct kernel *kernel = kernel_of(request);
  if (kernel ? pending && pending != kernel->queue : !is_gpu(request->device))
    return false;
  if (kernel)
    enter(kernel->queue);
  else
    drain_thread(), forget_addresses();
  uint64_t parameters[MOST_REGION_PARAMETERS];
  return find_parameters(request, parameters, NULL) == PRESENT_AND_PRIVATE && launch_resolved(request);
}

static bool launch_task(struct request *request) {
  bool is_instant = request->arguments->iterations <= request->site->brief_iterations / INSTANT_FRACTION;
  bool is_welcome = is_instant || (!brief_tasks.have_held_up && brief_tasks.queued < MOST_BRIEF_TASKS);
  if (!is_welcome || !is_brief(request) || !enter_once(&is_inside))
    return false;
  release_all();
  request->keeps_maps = false;
  bool has_run = !request->arguments->mappers && resolve(request) && launch_if_present(request);
  brief_tasks.queued += has_run && !is_instant;
  leave(&is_inside);
  return has_run;
}
