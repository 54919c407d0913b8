// What the runtime takes from the C library, libomp and libomptarget on 64-bit Linux. With no system header, its
// bitcode suits any such host.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

char *getenv(const char *name);
unsigned long __getauxval(unsigned long entry);
void *malloc(size_t bytes);
void free(void *memory);
int dprintf(int file, const char *format, ...);
int sched_yield(void);
int sched_getaffinity(int thread, size_t bytes, void *mask);
enum { SIGBUS = 7, SIGSEGV = 11, SIG_BLOCK = 0, SIG_SETMASK = 2 };
typedef unsigned long thread_handle;
int pthread_create(thread_handle *thread, const void *attributes, void *(*run)(void *), void *data);
int pthread_join(thread_handle thread, void **result);
int pthread_sigmask(int how, const void *signals, void *before);
_Noreturn void abort(void);

typedef int32_t task_entry(int32_t thread, void *task);
void *__kmpc_omp_task_alloc(void *place, int32_t thread, int32_t flags, size_t bytes, size_t shared, task_entry *entry);
void __kmpc_omp_task_begin_if0(void *place, int32_t thread, void *task);
void __kmpc_omp_task_complete_if0(void *place, int32_t thread, void *task);
bool __kmpc_omp_has_task_team(int32_t thread);
double omp_get_wtime(void);

enum { DEFAULT_DEVICE = -1, MOST_DEVICES = 64 };

// libomptarget's KernelArgsTy, which the pass has compared with the module's.
struct arguments {
  uint32_t version, count;
  const uintptr_t *bases, *starts;
  const uint64_t *sizes, *types;
  void *names, **mappers;
  uint64_t iterations, flags;
  uint32_t teams[3], threads[3], shared_bytes;
};

int omp_get_default_device(void);
int omp_get_num_devices(void);
int omp_get_initial_device(void);
int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset, size_t from_offset, int to_device,
                      int from_device);
int omp_target_is_present(const void *address, int device);
void *omp_get_mapped_ptr(const void *address, int device);
void *llvm_omp_target_alloc_host(size_t bytes, int device);
int __tgt_target_kernel(void *place, int64_t device, int32_t teams, int32_t threads, void *region, struct arguments *);
typedef void data_call(void *place, int64_t device, int32_t count, void *bases, void *starts, void *sizes, void *types,
                       void *names, void *mappers);
data_call __tgt_target_data_begin_mapper, __tgt_target_data_end_mapper, __tgt_target_data_update_mapper;

static void *allocate_uncleared(size_t bytes) {
  void *memory = malloc(bytes);
  if (!memory)
    dprintf(2, "ompforge: out of host memory\n"), abort();
  return memory;
}

static void *allocate(size_t bytes) { return __builtin_memset(allocate_uncleared(bytes), 0, bytes); }

// Nobody waits for the GPU with a lock held, unless the driver's own queue is full.
static void lock(bool *is_held) {
  enum { TRIES_BEFORE_YIELDING = 200 };
  for (unsigned tries = 0; __atomic_exchange_n(is_held, true, __ATOMIC_ACQUIRE); tries++)
    if (tries >= TRIES_BEFORE_YIELDING)
      sched_yield();
}

static void unlock(bool *is_held) { __atomic_store_n(is_held, false, __ATOMIC_RELEASE); }

// Returns false if this thread is inside already.
static bool enter_once(bool *is_inside) {
  if (__atomic_load_n(is_inside, __ATOMIC_RELAXED))
    return false;
  __atomic_store_n(is_inside, true, __ATOMIC_RELAXED);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  return true;
}

static void leave(bool *is_inside) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  __atomic_store_n(is_inside, false, __ATOMIC_RELAXED);
}
