// Each device's mailbox, and whether a launch may use it. src/mailbox.rs emits the calls.
#pragma once
#include "observers.h"

enum { NO_DEVICE = -1 };
#define TAKEN ((void *)1)

// libomptarget allocates, and work may be queued meanwhile.
#define WHILE_BUSY(statement)                                                                                          \
  do {                                                                                                                 \
    bool has_entered = enter_once(&host_thread.is_busy);                                                               \
    statement;                                                                                                         \
    if (has_entered)                                                                                                   \
      leave(&host_thread.is_busy);                                                                                     \
  } while (0)

// Where each waits between launches. Null until it is first needed.
static void *mailboxes[MOST_DEVICES];

// What this thread has asked libomptarget since unknown code last ran.
static _Thread_local struct {
  bool is_kept;
  int64_t device;
  uint64_t drains;
  unsigned count;
  struct {
    const char *start;
    uint64_t bytes;
  } absent[8];
} answers;

// The device that a launch names, if that is a GPU that can have a mailbox. Unknown code is noticed only around
// a launch that `may_be_queued`.
int64_t mailbox_device(int64_t named, int64_t maps_declared_variables_late, int64_t may_be_queued) {
  int64_t device = named == DEFAULT_DEVICE ? omp_get_default_device() : named;
  bool is_watched = may_be_queued && host_thread.is_watched;
  if (is_watched && answers.is_kept && answers.device == device && answers.drains == host_thread.drains)
    return device;
  answers.is_kept = false, answers.count = 0;
  if (device < 0 || device >= MOST_DEVICES || device >= omp_get_num_devices())
    return NO_DEVICE;
  // Any construct maps them, even an update of nothing.
  if (maps_declared_variables_late)
    WHILE_BUSY(__tgt_target_data_update_mapper(NULL, device, 0, NULL, NULL, NULL, NULL, NULL, NULL));
  answers.is_kept = is_watched, answers.device = device, answers.drains = host_thread.drains;
  return device;
}

// An implicit map may find any part of its variable on the device.
static bool is_absent(const char *start, uint64_t bytes, int64_t device) {
  for (unsigned i = 0; i < answers.count; i++)
    if (answers.absent[i].start == start && answers.absent[i].bytes == bytes)
      return true;
  for (uint64_t byte = 0; byte < bytes; byte++)
    if (omp_target_is_present(start + byte, device))
      return false;
  if (answers.count < COUNT(answers.absent))
    answers.absent[answers.count].start = start, answers.absent[answers.count++].bytes = bytes;
  return true;
}

// Whether some bytes are not on the device, and no map of the launch but its own `entry` touches them.
int64_t mailbox_suits(const uintptr_t *starts, const uint64_t *sizes, const uint64_t *types, uint64_t count,
                      uint64_t entry, const char *start, uint64_t bytes, int64_t device) {
  if (device == NO_DEVICE)
    return false;
  for (uint64_t other = 0; other < count; other++) {
    // A pointer is mapped as a section of no bytes, and may point just past the variable.
    uint64_t reach = bytes + (sizes[other] == 0), distance = starts[other] - (uintptr_t)start;
    bool touches = distance < reach || -distance < sizes[other];
    if (touches && other != entry && !(types[other] & MAP_ATTACH))
      return false;
  }
  return is_absent(start, bytes, device);
}

// Null if another launch has it. If none can be made, it stays taken.
void *mailbox_take(int64_t device, uint64_t bytes) {
  void *found = __atomic_exchange_n(&mailboxes[device], TAKEN, __ATOMIC_ACQUIRE);
  if (found)
    return found == TAKEN ? NULL : found;
  // A recording holds device memory only.
  bool is_vetoed = getenv(COPY_RESULTS_VARIABLE) || getenv(RECORD_VARIABLE);
  void *mailbox = NULL;
  if (!is_vetoed)
    WHILE_BUSY(mailbox = llvm_omp_target_alloc_host(bytes, device));
  if (mailbox && service)
    service->note_mailbox();
  return mailbox;
}

void mailbox_return(int64_t device, void *mailbox) { __atomic_store_n(&mailboxes[device], mailbox, __ATOMIC_RELEASE); }
