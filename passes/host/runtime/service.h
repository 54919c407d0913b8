// What compiled code hands to the runtime, and how every copy of the runtime reaches the one that serves.
#pragma once
#include "system.h"

// One for each launch in the source. src/sites.rs emits it.
struct site {
  // For messages, and the name of the variable that holds the kernel's configuration.
  const char *label, *environment;
  // Formulas of the bytes that it overwrites; see overwritten.h.
  const char *overwrites;
  // The parameters that are pointers, and those of them through which the kernel may write, as bits.
  uint64_t pointers, written;
  // What the kernel announces itself by.
  uint64_t mark;
  // Whether it also follows pointers that it loads.
  uint64_t chases;
  // Up to this many iterations, it takes about as long as waking a helper thread.
  uint64_t brief_iterations;
  struct kernel *kernels;
};

// A call of __tgt_target_kernel.
struct request {
  struct site *site;
  void *place;
  int64_t device;
  int32_t teams, threads;
  void *region;
  struct arguments *arguments;
  // Whether the host will say when it touches memory, so that arrays may stay on the device.
  bool keeps_maps;
};

enum observer { ANY_OBSERVER, TASKWAIT };

struct service {
  // Returns whether the region has run, or is queued. If not, nothing has happened.
  bool (*launch)(struct request *request);
  // The same for a `nowait` region, which it takes only if that is brief and copies nothing.
  bool (*launch_task)(struct request *request);
  // Waits for this thread's queued work. Anything may have happened by its next launch.
  void (*drain)(enum observer);
  // The host is about to read or write these bytes.
  void (*touch)(uintptr_t start, uint64_t bytes, bool writes);
  // Returns whether it has set these bytes, which must lie on the device that this thread has just used.
  bool (*fill)(uint64_t start, uint8_t value, uint64_t bytes);
  void (*note_mailbox)(void);
  void (*stop)(void);
};

// Null unless launches can be queued. This is the one symbol that programs and their libraries share.
__attribute__((visibility("default"))) const struct service *service;
