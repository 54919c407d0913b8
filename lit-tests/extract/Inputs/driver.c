// Stands in for NVIDIA's driver, with host memory as device memory. Whatever the image, it runs C copies of the
// kernels of application.c and end-pointers.c; an image that ends in '!' has a fault. Other calls do nothing.
// These variables change it:
//   THREE_GPUS  It has three, and prints each request for a context's flags.
//   NEIGHBOURS  The variable `other` starts where `table` ends.
//   RECORD_FIRST  Kernels take the launch record first, whatever the LLVM under test does.
//   CALLS_HOST  A kernel cannot end until the host looks after its stream.
//   BUSY_POLLS  A kernel takes so many polls of its stream, and each wait prints whether it would sleep.
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 4096, MOST_SYMBOLS = 1024, INVALID_VALUE = 1, NOT_FOUND = 500, NOT_READY = 600 };
enum { BLOCKING_SYNC = 4, KEEP_LOCAL_MEMORY = 16, FIRST_FLAGS = BLOCKING_SYNC | KEEP_LOCAL_MEMORY };

static const char *image, *waiting_kernel;
static int is_faulty;
static long polls_left = -1;
static void *pinned;
static void *variables[MOST_SYMBOLS], *waiting_argument;
// A context is its GPU's flags.
static unsigned contexts[] = {FIRST_FLAGS, FIRST_FLAGS, FIRST_FLAGS};
static _Thread_local unsigned *current = contexts;

// The launch record is a kernel's first parameter, or since LLVM 23 its last.
enum { FIRST_OF_REGION = __clang_major__ < 23 };

static void answer_kernel(void);

// Further sources of this library may listen.
__attribute__((weak)) void trace_launch(const char *name, int blocks, int threads) {}
__attribute__((weak)) void trace_copy(size_t size, int is_to_device) {}

int cuDeviceGetCount(int *count) { return *count = getenv("THREE_GPUS") ? 3 : 1, 0; }
int cuDeviceGet(int *device, int index) { return *device = index, 0; }
int cuCtxGetDevice(int *device) { return *device = current - contexts, 0; }
int cuCtxGetCurrent(unsigned **context) { return *context = current, 0; }
int cuCtxSetCurrent(unsigned *context) { return current = context, 0; }
int cuDevicePrimaryCtxRetain(unsigned **context, int device) { return *context = &contexts[device], 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) {
  return *flags = contexts[device], *active = 1, 0;
}
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned flags) {
  if (device >= 3)
    return INVALID_VALUE;
  if (getenv("THREE_GPUS"))
    printf("GPU %d gets flags %#x\n", device, flags);
  return contexts[device] = flags, 0;
}
static void wait_for_kernel(const char *call) {
  if (getenv("BUSY_POLLS") && polls_left >= 0)
    printf("%s %s\n", call, polls_left ? "sleeps" : "finds the kernel done");
  polls_left = -1;
  answer_kernel();
}
int cuStreamQuery(void *stream) { return polls_left > 0 ? (polls_left--, NOT_READY) : (answer_kernel(), 0); }
int cuStreamSynchronize(void *stream) { return wait_for_kernel("wait"), 0; }
int cuCtxSynchronize(void) {
  if (waiting_kernel)
    fputs("deadlock: the host and a kernel wait for each other\n", stderr), _Exit(1);
  return 0;
}
int cuStreamCreate(void **stream, int flags) { return *stream = malloc(1), 0; }
int cuEventCreate(void **event, int flags) { return *event = malloc(1), 0; }
int cuCtxGetLimit(size_t *bytes, int limit) { return *bytes = 1024, 0; }
int cuFuncGetAttribute(int *value, int attribute, void *function) { return *value = 1024, 0; }
int cuMemGetAllocationGranularity(size_t *bytes, void *properties, int kind) { return *bytes = 2 << 20, 0; }
int cuGetErrorString(int status, const char **text) { return *text = "not found", 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  enum { WARP_SIZE = 10, MAJOR = 75, MINOR = 76 };
  *value = attribute == WARP_SIZE ? 32 : attribute == MAJOR ? 9 : attribute == MINOR ? 0 : 1024;
  return 0;
}

int cuMemAddressReserve(void **address, size_t size, size_t alignment, void *wanted, long flags) {
  *address = mmap(wanted, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return 0;
}
int cuMemMap(void *address, size_t size) { return mprotect(address, size, PROT_READ | PROT_WRITE); }
int cuMemAlloc_v2(void **address, size_t size) { return *address = calloc(1, size), 0; }
int cuMemAllocHost(void **address, size_t size) { return cuMemAlloc_v2(address, size); }
int cuMemAllocHost_v2(void **address, size_t size) { return cuMemAllocHost(address, size); }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t size) { return trace_copy(size, 1), memcpy(to, from, size), 0; }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size) {
  trace_copy(size, 0);
  return wait_for_kernel(to == pinned ? "pinned copy" : "copy"), memcpy(to, from, size), 0;
}
int cuMemHostRegister_v2(void *start, size_t size, unsigned flags) { return pinned = start, 0; }
int cuPointerGetAttributes(unsigned count, int *attributes, unsigned **values, void *pointer) {
  return *values[0] = pointer == pinned, 0;
}

int cuModuleLoadDataEx(void **module, const char *bytes) {
  const Elf64_Ehdr *header = (const void *)bytes;
  size_t size = header->e_phoff + header->e_phnum * header->e_phentsize;
  is_faulty = bytes[size] == '!';
  image = *module = memcpy(malloc(size), bytes, size);
  return 0;
}

int cuModuleGetFunction(char **function, void *module, const char *name) { return *function = strdup(name), 0; }

int cuFuncGetParamInfo(void *function, size_t index, size_t *offset, size_t *size) {
  *offset = index * 8, *size = 8;
  return index < (strstr(function, "_point_") ? 1 : 2) ? 0 : INVALID_VALUE;
}

int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name) {
  const Elf64_Shdr *sections = (const void *)(image + ((const Elf64_Ehdr *)image)->e_shoff), *table = sections;
  while (table->sh_type != SHT_SYMTAB)
    table++;
  const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
  for (size_t i = 0; i < table->sh_size / sizeof *symbols && i < MOST_SYMBOLS; i++)
    if (strcmp(image + sections[table->sh_link].sh_offset + symbols[i].st_name, name) == 0) {
      *size = symbols[i].st_size;
      static int neighbours[2][64];
      if (getenv("NEIGHBOURS") && (strcmp(name, "table") == 0 || strcmp(name, "other") == 0))
        variables[i] = neighbours[strcmp(name, "other") == 0];
      *address = variables[i] = variables[i] ? variables[i] : calloc(1, *size);
      return 0;
    }
  return NOT_FOUND;
}

static void *variable(const char *name) {
  void *address;
  size_t size;
  cuModuleGetGlobal_v2(&address, &size, 0, name);
  return address;
}

static void run(const char *name, void *argument) {
  for (int i = 0; i < N && (strstr(name, "_fill_") || strstr(name, "_step_")); i++) {
    int *values = *(int **)argument;
    values[i] = strstr(name, "_fill_") ? i : 2 * values[i] + *(int *)variable("offset") + (is_faulty && i == 10);
  }
  if (strstr(name, "_point_") || strstr(name, "_walk_")) {
    int *table = variable("table"), *other = variable("other"), **stored = variable("stored");
    long *lengths = variable("lengths");
    if (strstr(name, "_point_")) {
      stored[0] = table, stored[1] = table + 64 - is_faulty, stored[2] = other;
    } else {
      lengths[0] += stored[1] - stored[0] + is_faulty;
      lengths[1] += (int *)argument - table, lengths[2] += stored[2] - other;
    }
  }
  if (strstr(name, "_mark_"))
    ((int *)argument)[-1] = 1 + is_faulty;
}

static void answer_kernel(void) {
  if (waiting_kernel)
    run(waiting_kernel, waiting_argument);
  waiting_kernel = 0;
}

static int launch(const char *name, int blocks, int threads, void *first_of_region) {
  trace_launch(name, blocks, threads);
  waiting_kernel = name, waiting_argument = first_of_region;
  if (getenv("BUSY_POLLS"))
    polls_left = atol(getenv("BUSY_POLLS"));
  if (!getenv("CALLS_HOST"))
    answer_kernel();
  return 0;
}

int cuLaunchKernel(const char *name, int gx, int gy, int gz, int bx, int by, int bz, int shared, void *stream,
                   void *parameters, void ***extra) {
  int first = FIRST_OF_REGION || getenv("RECORD_FIRST");
  return launch(name, gx, bx, *(size_t *)extra[3] >= 16 ? extra[1][first] : 0);
}

// Its configuration starts with the sizes of the grid and the block.
int cuLaunchKernelEx(int *sizes, const char *name, void ***parameters, void ***extra) {
  if (extra)
    return cuLaunchKernel(name, sizes[0], 1, 1, sizes[3], 1, 1, 0, 0, 0, extra);
  return launch(name, sizes[0], sizes[3], parameters ? *parameters[FIRST_OF_REGION] : 0);
}
