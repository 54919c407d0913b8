// A kernel that may be queued announces itself, and on sm_90 waits for the one before it by itself.
// One that the host could watch while it runs gets a remark instead.
//
// RUN: %device-ir sm_90 %s | FileCheck %s --check-prefixes=CHECK,DEPENDENT
// RUN: %device-ir sm_80 %s | FileCheck %s --implicit-check-not=griddepcontrol
// RUN: %device-ir gfx90a %s -DSILENT | FileCheck %s --check-prefix=AMD --implicit-check-not=ompforge_running
// RUN: %remarks sm_90 %s | FileCheck %s --check-prefix=MISSED --implicit-check-not=OF701
// RUN: %cc -O2 --offload-arch=sm_90 -c %s -o %t.o -Rpass=ompforge -Rpass-analysis=ompforge -fno-caret-diagnostics 2>&1 \
// RUN:   | FileCheck %s --check-prefix=HOST --implicit-check-not=OF702
// AMD: define
//
// The advice holds the parameters that are pointers, those that are written, and then whether the kernel follows others.
// CHECK-DAG: @ompforge_running = weak protected {{.*}}addrspace(4) externally_initialized global
// CHECK-DAG: @ompforge_launch_5_6_2_16777216_{{.*}}_plain_
// CHECK-DAG: @ompforge_launch_5_1_0_16777217_{{.*}}_chasing_
// CHECK-DAG: @ompforge_launch_5_1_0_16777217_{{.*}}_computed_
// CHECK-DAG: @ompforge_launch_5_3_{{[12]}}_{{[0-9]*[02468]}}_{{.*}}_summing_

#include <omp.h>
#include <stdio.h>

#define LOOP(count) _Pragma("omp target teams distribute parallel for") for (int i = 0; i < count; i++)

// CHECK-LABEL:    define {{.*}}_plain_
// DEPENDENT-NEXT: entry:
// DEPENDENT-NEXT: call void asm sideeffect "griddepcontrol.wait;", "~{memory}"()
// CHECK:          [[PLACE:%.*]] = load ptr addrspace(1), ptr addrspace(4) @ompforge_running
// CHECK:          store volatile i32 {{.*}}, ptr addrspace(1) [[PLACE]]
double plain(int n, int *a, int *b) {
  // HOST-DAG: the region at line [[#@LINE+1]] is queued if it copies nothing back [OF700]
  LOOP(n) a[i] = b[i];
  // HOST-DAG: kernels.c:[[#@LINE+1]]:{{.*}} the host waits for queued kernels here: 'omp_get_wtime' may read a clock{{.*}} [OF702]
  return omp_get_wtime();
}

#ifdef __NVPTX__
#define READ_ONLY(address) __nvvm_ldg_i(address)
#else
#define READ_ONLY(address) *(address)
#endif

// ptxas might make such a load before the wait.
// CHECK-LABEL: define {{.*}}_read_only_
// CHECK-NOT:   griddepcontrol
// CHECK:       @ompforge_running
void read_only(int *a, int *b) { LOOP(99) a[i] = READ_ONLY(&b[i]); }

// HOST-DAG: the region at line [[#@LINE+1]] {{.*}} and nothing in the program can make pinned or managed memory [OF700]
void chasing(int **rows) { LOOP(99) rows[i][0] = 1; }

void computed(long *addresses) { LOOP(99) *(int *)addresses[i] = 1; }

int summing(int *a) {
  int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 9999; i++)
    sum += a[i];
  return sum;
}

// A report of a failure, and an update that reads first, are no obstacles.
void failing(float *a) {
  LOOP(99) {
    if (a[i] < 0)
      __builtin_trap();
#pragma omp atomic
    a[0] *= 3;
  }
}

#ifndef SILENT
// CHECK-LABEL: define {{.*}}_printing_
// CHECK-NOT:   @ompforge_running
// MISSED: the host waits for every launch of this kernel: it prints [OF701]
void printing(void) { LOOP(2) printf("%d\n", i); }
#endif

void elsewhere(int *);
#pragma omp declare target to(elsewhere)

// MISSED: kernels.c:[[#@LINE+1]]:{{.*}} it calls 'elsewhere', which may print [OF701]
void calling(int *a) { LOOP(2) elsewhere(a); }

// MISSED: kernels.c:[[#@LINE+1]]:{{.*}} it has an atomic or volatile read, and may be waiting for the host [OF701]
void watching(volatile int *flag) { LOOP(1) while (!*flag); }
