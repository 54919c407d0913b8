// A large copy of pageable memory goes through pinned buffers, by several threads at once. The driver uses one thread,
// whose `memcpy` is ten times slower than the link, and sleeps between its pieces.
#pragma once
#include "queue.h"

enum { WORKERS = 4, SMALLEST_PIECE = 256 << 10, LARGEST_PIECE = 1 << 20, PIECES_OF_WORKER = 4 };
// A smaller copy does not repay starting a thread. Pinning the buffers pays after so many bytes in all, of which each
// copy counts as a few more for its waits.
enum { BYTES_OF_WORKER = 1 << 20, BYTES_BEFORE_STAGING = 64 << 20, BYTES_FOR_WAITS = 3 << 20 };

// While one of a worker's two pieces is on the link, it fills or empties the other.
struct stage {
  char *buffers;
  void *streams[WORKERS][2];
};

struct staged_copy {
  const struct queue *queue;
  bool is_upload;
  char *host;
  uint64_t device;
  size_t bytes, piece_bytes;
  // Workers start at different times, and take pieces as they come.
  size_t next_offset;
  unsigned next_worker;
  int status;
};

struct piece {
  size_t offset, bytes;
};

static struct piece take_piece(struct staged_copy *copy) {
  size_t offset = __atomic_fetch_add(&copy->next_offset, copy->piece_bytes, __ATOMIC_RELAXED);
  size_t rest = offset < copy->bytes ? copy->bytes - offset : 0;
  return (struct piece){offset, rest < copy->piece_bytes ? rest : copy->piece_bytes};
}

static void *copy_pieces(void *data) {
  struct staged_copy *copy = data;
  const struct stage *stage = copy->queue->stage;
  unsigned worker = __atomic_fetch_add(&copy->next_worker, 1, __ATOMIC_RELAXED), side = 0;
  int status = driver.set_context(copy->queue->context);
  struct piece on_link[2] = {0};
  // Each round ends the piece that its buffer had two rounds ago, and starts the next.
  do {
    void *stream = stage->streams[worker][side];
    char *buffer = stage->buffers + (2 * worker + side) * LARGEST_PIECE;
    struct piece *piece = &on_link[side];
    int ended = piece->bytes ? poll_and_synchronize(stream) : 0;
    status = status ? status : ended;
    if (!status && piece->bytes && !copy->is_upload)
      __builtin_memcpy(copy->host + piece->offset, buffer, piece->bytes);
    *piece = status ? (struct piece){0} : take_piece(copy);
    if (piece->bytes && copy->is_upload)
      status = driver.upload(copy->device + piece->offset, __builtin_memcpy(buffer, copy->host + piece->offset, piece->bytes), piece->bytes, stream);
    else if (piece->bytes)
      status = driver.download(buffer, copy->device + piece->offset, piece->bytes, stream);
    side = !side;
  } while (on_link[0].bytes || on_link[1].bytes);
  if (status)
    __atomic_store_n(&copy->status, status, __ATOMIC_RELAXED);
  return NULL;
}

// If the driver refuses, the stage stays taken.
static bool take_stage(struct queue *queue) {
  if (__atomic_exchange_n(&queue->is_staging, true, __ATOMIC_ACQUIRE))
    return false;
  if (queue->stage)
    return true;
  struct stage *stage = queue->stage = allocate(sizeof *stage);
  int status = driver.allocate_pinned((void **)&stage->buffers, 2 * WORKERS * LARGEST_PIECE, 0);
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
static bool start_worker(thread_handle *thread, struct staged_copy *copy) {
  uint64_t blocked[16] = {~(uint64_t)(1 << (SIGBUS - 1) | 1 << (SIGSEGV - 1))}, before[16];
  pthread_sigmask(SIG_BLOCK, blocked, before);
  bool has_started = !pthread_create(thread, NULL, copy_pieces, copy);
  pthread_sigmask(SIG_SETMASK, before, NULL);
  return has_started;
}

// Returns whether it made the copy, after the stream's earlier work. `*status` is then the driver's.
static bool copy_in_stages(struct queue *queue, bool is_upload, void *host, uint64_t device, size_t bytes, void *stream, int *status) {
  if (!queue || bytes <= sizeof staging.bytes || !is_memory_of_type(PAGEABLE_MEMORY, (uintptr_t)host) ||
      __atomic_add_fetch(&queue->large_copy_bytes, bytes + BYTES_FOR_WAITS, __ATOMIC_RELAXED) < BYTES_BEFORE_STAGING ||
      !take_stage(queue))
    return false;
  size_t piece_bytes = __builtin_align_up(bytes / (WORKERS * PIECES_OF_WORKER), SMALLEST_PIECE);
  struct staged_copy copy = {queue, is_upload, host, device, bytes, piece_bytes < LARGEST_PIECE ? piece_bytes : LARGEST_PIECE};
  copy.status = poll_and_synchronize(stream);
  thread_handle others[WORKERS - 1];
  unsigned started = 0, processors = bytes > BYTES_OF_WORKER ? free_processors() : 1;
  while (started < COUNT(others) && started + 1 < processors && (started + 1) * BYTES_OF_WORKER < bytes &&
         start_worker(&others[started], &copy))
    started++;
  copy_pieces(&copy);
  while (started)
    pthread_join(others[--started], NULL);
  *status = copy.status;
  unlock(&queue->is_staging);
  return true;
}
