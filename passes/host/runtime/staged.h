// A large copy of pageable memory goes through pinned buffers, by several threads at once. The driver uses one thread,
// whose `memcpy` is ten times slower than the link.
#pragma once
#include "queue.h"

enum { WORKERS = 4, PIECE_BYTES = 1 << 20 };
// A smaller copy does not repay starting threads, and fewer bytes in all do not repay pinning the buffers.
enum { SMALLEST_STAGED_COPY = 8 << 20, BYTES_BEFORE_STAGING = 64 << 20 };

// While one of a worker's two pieces is on the link, it fills or empties the other.
struct stage {
  char *buffers;
  void *streams[WORKERS][2];
};

struct share {
  const struct queue *queue;
  unsigned worker;
  bool is_upload;
  char *host;
  uint64_t device;
  size_t bytes;
  int status;
};

static size_t piece_at(const struct share *share, size_t offset) {
  return share->bytes - offset < PIECE_BYTES ? share->bytes - offset : PIECE_BYTES;
}

static void *copy_share(void *data) {
  struct share *share = data;
  const struct stage *stage = share->queue->stage;
  int status = driver.set_context(share->queue->context);
  // Each round ends the piece that its buffer had two rounds ago, and starts the next.
  for (size_t round = 0, offset = 0; offset < share->bytes + 2 * PIECE_BYTES; round++, offset += PIECE_BYTES) {
    void *stream = stage->streams[share->worker][round % 2];
    char *buffer = stage->buffers + (2 * share->worker + round % 2) * PIECE_BYTES;
    size_t earlier = offset - 2 * PIECE_BYTES;
    int ended = round >= 2 ? poll_and_synchronize(stream) : 0;
    status = status ? status : ended;
    if (!status && round >= 2 && !share->is_upload)
      __builtin_memcpy(share->host + earlier, buffer, piece_at(share, earlier));
    if (status || offset >= share->bytes)
      continue;
    size_t bytes = piece_at(share, offset);
    status = share->is_upload ? driver.upload(share->device + offset, __builtin_memcpy(buffer, share->host + offset, bytes), bytes, stream)
                              : driver.download(buffer, share->device + offset, bytes, stream);
  }
  share->status = status;
  return NULL;
}

// If the driver refuses, the stage stays taken.
static bool take_stage(struct queue *queue) {
  if (__atomic_exchange_n(&queue->is_staging, true, __ATOMIC_ACQUIRE))
    return false;
  if (queue->stage)
    return true;
  struct stage *stage = queue->stage = allocate(sizeof *stage);
  int status = driver.allocate_pinned((void **)&stage->buffers, 2 * WORKERS * PIECE_BYTES, 0);
  for (unsigned i = 0; i < 2 * WORKERS && !status; i++)
    status = driver.create_stream(&stage->streams[i / 2][i % 2], NON_BLOCKING_STREAM);
  return !status;
}

static unsigned free_processors(void) {
  uint64_t mask[16] = {0};
  unsigned count = 0;
  sched_getaffinity(0, sizeof mask, mask);
  for (unsigned i = 0; i < COUNT(mask); i++)
    count += __builtin_popcountl(mask[i]);
  return count;
}

// The program's signals are for its own threads, but a fault in its memory is still its to handle.
static bool start_worker(thread_handle *thread, struct share *share) {
  uint64_t blocked[16] = {~(uint64_t)(1 << (SIGBUS - 1) | 1 << (SIGSEGV - 1))}, before[16];
  pthread_sigmask(SIG_BLOCK, blocked, before);
  bool has_started = !pthread_create(thread, NULL, copy_share, share);
  pthread_sigmask(SIG_SETMASK, before, NULL);
  return has_started;
}

// Returns whether it made the copy, after the stream's earlier work. `*status` is then the driver's.
static bool copy_in_stages(struct queue *queue, bool is_upload, void *host, uint64_t device, size_t bytes, void *stream, int *status) {
  if (!queue || bytes < SMALLEST_STAGED_COPY || !is_memory_of_type(PAGEABLE_MEMORY, (uintptr_t)host) ||
      __atomic_add_fetch(&queue->large_copy_bytes, bytes, __ATOMIC_RELAXED) < BYTES_BEFORE_STAGING)
    return false;
  unsigned processors = free_processors(), workers = processors < WORKERS ? processors : WORKERS;
  if (workers < 2 || !take_stage(queue))
    return false;
  struct share shares[WORKERS];
  thread_handle threads[WORKERS];
  bool has_started[WORKERS] = {false};
  *status = poll_and_synchronize(stream);
  size_t each = __builtin_align_up(bytes / workers, 4096);
  for (unsigned i = 0; i < workers; i++) {
    shares[i] = (struct share){queue, i, is_upload, (char *)host + i * each, device + i * each, i + 1 < workers ? each : bytes - i * each};
    has_started[i] = i > 0 && start_worker(&threads[i], &shares[i]);
  }
  for (unsigned i = 0; i < workers; i++) {
    has_started[i] ? (void)pthread_join(threads[i], NULL) : (void)copy_share(&shares[i]);
    *status = *status ? *status : shares[i].status;
  }
  unlock(&queue->is_staging);
  return true;
}
