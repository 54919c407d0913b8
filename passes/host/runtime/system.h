// What the runtime takes from the C library and libomptarget on 64-bit Linux. With no system header, its
// bitcode suits any such host.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

char *getenv(const char *name);
unsigned long __getauxval(unsigned long entry);

double omp_get_wtime(void);
int omp_get_default_device(void);
int omp_get_num_devices(void);
int omp_target_is_present(const void *address, int device);
void *llvm_omp_target_alloc_host(size_t bytes, int device);
void __tgt_target_data_update_mapper(void *place, int64_t device, int32_t count, void *bases, void *starts,
                                     void *sizes, void *types, void *names, void *mappers);
