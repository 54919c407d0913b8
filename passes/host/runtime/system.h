// What the runtime takes from the C library and libomptarget on 64-bit Linux. With no system header, its
// bitcode suits any such host.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

char *getenv(const char *name);
unsigned long getauxval(unsigned long entry);

double omp_get_wtime(void);
int omp_get_default_device(void);
int omp_get_num_devices(void);
int omp_target_is_present(const void *address, int device);
void *llvm_omp_target_alloc_host(size_t bytes, int device);
void __tgt_target_data_update_mapper(void *place, int64_t device, int32_t count, void *bases, void *starts,
                                     void *sizes, void *types, void *names, void *mappers);

enum { RTLD_LAZY = 1, RTLD_NOLOAD = 4, AT_BASE = 7 };
enum { PT_LOAD = 1, PT_GNU_RELRO = 0x6474e552, PF_W = 2 };

struct segment {
  uint32_t type, flags;
  uint64_t offset, address, physical_address, file_bytes, bytes, alignment;
};

struct object {
  uintptr_t base;
  const char *name;
  const struct segment *segments;
  uint16_t segment_count;
};

int dl_iterate_phdr(int (*visit)(struct object *object, size_t bytes, void *data), void *data);

// Before glibc 2.34 these are in libdl. libomptarget loads that, and a weak reference needs no `-ldl`.
__attribute__((weak)) void *dlopen(const char *name, int flags);
__attribute__((weak)) void *dlsym(void *library, const char *name);
