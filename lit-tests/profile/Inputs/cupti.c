// Adds NVIDIA's tracing library to the stand-in driver. A kernel takes 10 us, or 900 if it is in a function called
// `slow`, and reports that it started 4 us before the one before it ended. A copy takes 1 us for each 1,000 bytes.
// In a function called `picky` it takes 1 us for each thread of its block.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COPY = 1, KERNEL = 10, RECORD_BYTES = 128, MOST_RECORDS = 999 };

static const char *calls[] = {"", "cuLaunchKernel", "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"};
static char records[MOST_RECORDS][RECORD_BYTES];
static unsigned count, enabled;
static uint64_t clock_of_gpu;
static void (*give_buffer)(char **, size_t *, size_t *), (*take_buffer)(void *, unsigned, char *, size_t, size_t);
static void (*on_call)(void *, int, int, void *);

#define SET(type, record, offset, value) memcpy((record) + (offset), &(type){value}, sizeof(type))

int cuInit(unsigned flags) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  if (path)
    ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return 0;
}

static char *add_record(int kind, int call, uint64_t early, uint64_t nanoseconds) {
  char *record = records[count++], callback[72] = {0};
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  clock_of_gpu = clock_of_gpu ? clock_of_gpu : now.tv_sec * 1000000000ul + now.tv_nsec;
  SET(uint32_t, record, 0, kind);
  SET(uint64_t, record, 16, clock_of_gpu - early);
  SET(uint64_t, record, 24, clock_of_gpu += nanoseconds);
  SET(uint32_t, record, kind == KERNEL ? 92 : 44, count);
  SET(uint32_t, callback, 64, count);
  if (enabled >> call & 1)
    on_call(0, 1, call, callback);
  return record;
}

void trace_launch(const char *name, int blocks, int threads) {
  int follows_kernel = count && records[count - 1][0] == KERNEL;
  int microseconds = strstr(name, "slow") ? 900 : strstr(name, "picky") ? threads : 10;
  char *record = add_record(KERNEL, 1, follows_kernel ? 4000 : 0, 1000 * microseconds);
  SET(uint16_t, record, 6, 40);
  memcpy(record + 52, (int[]){blocks, 1, 1, threads, 1, 1}, 24);
  SET(const char *, record, 104, name);
}

void trace_copy(size_t size, int is_to_device) {
  char *record = add_record(COPY, is_to_device ? 2 : 3, 0, size);
  SET(uint8_t, record, 4, is_to_device ? 1 : 2);
  SET(uint64_t, record, 8, size);
}

int cuptiActivityRegisterCallbacks(void *give, void *take) { return give_buffer = give, take_buffer = take, 0; }
int cuptiActivityEnable(int kind) { return 0; }
int cuptiSubscribe(void **subscriber, void *callback) { return on_call = callback, 0; }
int cuptiGetCallbackName(int domain, unsigned call, const char **name) { return call < 4 ? *name = calls[call], 0 : 1; }
int cuptiEnableCallback(int on, void *subscriber, int domain, int call) { return enabled |= 1 << call, 0; }

int cuptiActivityGetNextRecord(char *buffer, size_t filled, char **record) {
  *record = *record ? *record + RECORD_BYTES : buffer;
  return *record == buffer + filled;
}

int cuptiActivityFlushAll(int flags) {
  char *buffer;
  size_t bytes, most;
  give_buffer(&buffer, &bytes, &most);
  take_buffer(0, 0, memcpy(buffer, records, count * RECORD_BYTES), bytes, count * RECORD_BYTES);
  return 0;
}
