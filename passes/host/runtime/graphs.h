// Turns launches that repeat into graphs, in which each costs about a quarter.
//
// A *run* is a row of launches that have each been seen before, with the same parameters. A new launch or a wait
// ends it. Once a run has come a few times it gets a graph. When its first launch comes again, launches are held
// back while they match: the last one launches the graph, and one that differs releases the others.
#pragma once
#include "command.h"

// Shorter runs gain nothing. From WHOLE_RUN on the cost of a graph's launch is spread thin, so a run ends
// where its loop starts again.
enum { SHORTEST_RUN = 3, WHOLE_RUN = 24, LONGEST_RUN = 64 };
// Building a graph costs about as much as launching its kernels twice.
enum { REPEATS_BEFORE_GRAPH = 3 };

struct graph {
  void *executable;
  struct command *commands;
  unsigned length;
  // The run that is next in line for this place, and how often it has come in a row.
  uint64_t candidate, repeats;
  // Each one doubles the repeats that are needed, so runs that share a place cannot keep evicting each other.
  unsigned builds;
};

struct runs {
  uint64_t seen[4096];
  // By their first launch.
  struct graph graphs[256];
  struct command current[LONGEST_RUN];
  unsigned length;
  uint64_t first_hash, hash;
  // Whether all of the current run is held back, since it starts as its graph does.
  bool is_held;
};

static struct graph *graph_of(struct runs *runs) { return &runs->graphs[runs->first_hash % COUNT(runs->graphs)]; }

// Null if the driver refuses.
static void *build_graph(const struct command *commands, unsigned length) {
  void *graph, *executable, *previous = NULL, *node = NULL;
  if (driver.create_graph(&graph, 0))
    return NULL;
  int status = 0;
  for (const struct command *each = commands; each < commands + length && !status; each++, previous = node) {
    struct kernel_node kernel = {each->kernel->function, each->geometry, NULL,
                                 PACKED(each->parameters, parameter_bytes(each))};
    struct graph_edge plain = {0}, dependent = {DEPENDENT_LAUNCH_PORT, 0, DEPENDENT_LAUNCH_EDGE};
    status = driver.add_node(&node, graph, NULL, 0, &kernel);
    if (!status && previous)
      status = driver.add_edges(graph, &previous, &node, each->kernel->is_dependent ? &dependent : &plain, 1);
  }
  status = status ? status : driver.instantiate(&executable, graph, 0);
  driver.destroy_graph(graph);
  return status ? NULL : executable;
}

static void count_run(struct runs *runs) {
  struct graph *graph = graph_of(runs);
  graph->repeats = graph->candidate == runs->hash ? graph->repeats + 1 : 1;
  graph->candidate = runs->hash;
  if (graph->repeats < (uint64_t)REPEATS_BEFORE_GRAPH << graph->builds)
    return;
  if (graph->executable)
    driver.destroy_executable(graph->executable);
  free(graph->commands);
  *graph = (struct graph){.executable = build_graph(runs->current, runs->length),
                          .commands = allocate(runs->length * sizeof *graph->commands),
                          .length = runs->length,
                          .builds = graph->builds + 1};
  __builtin_memcpy(graph->commands, runs->current, runs->length * sizeof *graph->commands);
}

static int release(struct runs *runs, void *stream) {
  int status = 0;
  for (unsigned i = 0; runs->is_held && i < runs->length && !status; i++)
    status = issue(&runs->current[i], stream);
  runs->is_held = false;
  return status;
}

// Afterwards the driver has every launch so far.
static int end_run(struct runs *runs, void *stream) {
  int status = release(runs, stream);
  if (runs->length >= SHORTEST_RUN)
    count_run(runs);
  runs->length = 0;
  return status;
}

static int extend_run(struct runs *runs, const struct command *command, uint64_t hash, void *stream) {
  if (!runs->length) {
    runs->first_hash = hash, runs->hash = 0;
    runs->is_held = graph_of(runs)->executable;
  }
  struct graph *graph = graph_of(runs);
  int status = runs->is_held && !is_same_command(command, &graph->commands[runs->length]) ? release(runs, stream) : 0;
  copy_command(&runs->current[runs->length++], command);
  runs->hash = mix(runs->hash, hash);
  if (!runs->is_held)
    return status ? status : issue(command, stream);
  if (runs->length < graph->length)
    return 0;
  runs->length = graph->repeats = 0, runs->is_held = false;
  return driver.launch_graph(graph->executable, stream);
}

static int issue_or_hold(struct runs *runs, const struct command *command, void *stream) {
  uint64_t hash = hash_of(command), *seen = &runs->seen[hash % COUNT(runs->seen)];
  bool repeats = *seen == hash && driver.has_graphs;
  *seen = hash;
  bool is_whole = runs->length == LONGEST_RUN || (runs->length >= WHOLE_RUN && hash == runs->first_hash);
  int status = !repeats || (is_whole && !runs->is_held) ? end_run(runs, stream) : 0;
  return status ? status : repeats ? extend_run(runs, command, hash, stream) : issue(command, stream);
}
