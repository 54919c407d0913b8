// Stands in for NVIDIA's driver, with host memory as device memory. Whatever the image, it runs C copies
// of application.c's `fill` and `step`; an image that ends in '!' has a fault. Other calls do nothing.
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { N = 4096, MOST_SYMBOLS = 1024, INVALID_VALUE = 1, NOT_FOUND = 500 };

static const char *image;
static int is_faulty;
static void *variables[MOST_SYMBOLS];

int cuDeviceGetCount(int *count) { return *count = 1, 0; }
int cuDeviceGet(int *device, int index) { return *device = 0; }
int cuCtxGetDevice(int *device) { return *device = 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { return *context = &image, 0; }
int cuStreamCreate(void **stream, int flags) { return *stream = malloc(1), 0; }
int cuEventCreate(void **event, int flags) { return *event = malloc(1), 0; }
int cuCtxGetLimit(size_t *bytes, int limit) { return *bytes = 1024, 0; }
int cuFuncGetAttribute(int *value, int attribute, void *function) { return *value = 1024, 0; }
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
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyHtoDAsync_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }
int cuMemcpyDtoHAsync_v2(void *to, void *from, size_t size) { return memcpy(to, from, size), 0; }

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
  return index < 2 ? 0 : INVALID_VALUE;
}

int cuModuleGetGlobal_v2(void **address, size_t *size, void *module, const char *name) {
  const Elf64_Shdr *sections = (const void *)(image + ((const Elf64_Ehdr *)image)->e_shoff), *table = sections;
  while (table->sh_type != SHT_SYMTAB)
    table++;
  const Elf64_Sym *symbols = (const void *)(image + table->sh_offset);
  for (size_t i = 0; i < table->sh_size / sizeof *symbols && i < MOST_SYMBOLS; i++)
    if (strcmp(image + sections[table->sh_link].sh_offset + symbols[i].st_name, name) == 0) {
      *size = symbols[i].st_size;
      *address = variables[i] = variables[i] ? variables[i] : calloc(1, *size);
      return 0;
    }
  return NOT_FOUND;
}

int cuLaunchKernel(const char *name, int gx, int gy, int gz, int bx, int by, int bz, int shared, void *stream,
                   void *parameters, int ****extra) {
  int *offset;
  size_t size;
  cuModuleGetGlobal_v2((void **)&offset, &size, 0, "offset");
  for (int i = 0; i < N && !strstr(name, "total"); i++) {
    int *values = *extra[1][1];
    values[i] = strstr(name, "fill") ? i : 2 * values[i] + *offset + (is_faulty && i == 10);
  }
  return 0;
}
