// Whether a kernel that follows pointers out of memory might come to memory that the host can see.
#pragma once
#include "queue.h"

static struct {
  bool has_other_clients;
  // The pinned and managed blocks that libomptarget has made. Mailboxes reach kernels only as parameters.
  int32_t blocks;
} exposure;

static bool may_chase_into_host(const struct site *site, const struct queue *queue) {
  return site->chases && (exposure.has_other_clients || queue->reaches_pageable_memory ||
                          __atomic_load_n(&exposure.blocks, __ATOMIC_RELAXED));
}

static void note_mailbox(void) { __atomic_sub_fetch(&exposure.blocks, 1, __ATOMIC_RELAXED); }

static int count_and_allocate_host(void **address, size_t bytes) {
  __atomic_add_fetch(&exposure.blocks, 1, __ATOMIC_RELAXED);
  return driver.allocate_host(address, bytes);
}

static int count_and_allocate_managed(uint64_t *address, size_t bytes, unsigned flags) {
  __atomic_add_fetch(&exposure.blocks, 1, __ATOMIC_RELAXED);
  return driver.allocate_managed(address, bytes, flags);
}
