// For a clang that cannot load the plugin, the passes run in ompforge's driver.
//
// DEFINE: %{clang} = %S/Inputs/clang-without-plugins -fopenmp -O2 -Rpass=ompforge
// RUN: %ompforge cc %{clang} --offload-arch=sm_90 -MD -MF %t.d %s -o %t 2>&1 | FileCheck %s --check-prefixes=CHECK,HOST
// RUN: %ompforge report %t | FileCheck %s --check-prefix=REPORT
// RUN: grep -q expect.h %t.d
// RUN: %ompforge sim --check %{clang} --offload-arch=sm_90 %s -o %t 2>&1 | FileCheck %s --check-prefixes=CHECK,HOST
// RUN: env OMPFORGE_SIM_STATS=1 %t 2>&1 | FileCheck %s --check-prefix=QUEUED
// RUN: %ompforge sim --check %{clang} --offload-arch=gfx90a %s -o %t 2>&1 | FileCheck %s
// RUN: %t
// RUN: %ompforge sim --check %{clang} --offload-arch=sm_90 -O0 -g %s -o %t 2>&1 | FileCheck %s
// RUN: %t
// CHECK:  through-driver.c:{{.*}} [OF121]
// CHECK:  through-driver.c:{{.*}} [OF100]
// HOST:   [OF700]
// REPORT: main:{{[0-9]+}} sm_90 spmd
// QUEUED: "launches": 5, {{.*}} "libomptarget_launches": 1,
//
// RUN: %ompforge cc --disable=omp-reduce %{clang} -Rpass-missed=ompforge --offload-arch=sm_90 -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DISABLED
// DISABLED: [OF205]
//
// Clang's code for a reduction of run-time length is invalid until the passes repair it, so no file can hold it.
// RUN: rm -f %t.o && not %ompforge cc %{clang} --offload-arch=gfx90a -DLENGTH=count -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ERROR
// RUN: not ls %t.o
// ERROR: ompforge: error: {{.*}} a reduction of run-time length needs a clang that can load the plugin
//
// RUN: not %ompforge cc %{clang} --offload-arch=gfx90a -Xclang -fmemory-profile -c %s 2>&1 | FileCheck %s --check-prefix=OWN
// OWN: ompforge: error: -fmemory-profile cannot apply to device code with a clang that cannot load the plugin
//
// RUN: rm -rf %t.bare && mkdir %t.bare && cp %plugin %t.bare
// RUN: not env OMPFORGE_LIBRARY_DIR=%t.bare %ompforge cc %{clang} --offload-arch=sm_90 -c %s 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ABSENT
// ABSENT: cannot load the plugin ({{.*}}LLVMBuildAdd): {{.*}}ompforge-driver-{{[0-9]+}} does not exist

#include "../Inputs/expect.h"

int main(int count, char **arguments) {
  for (int round = 0; round < 5; round++) {
    int sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) num_teams(3)
    for (int i = 0; i < 1000; i++) sum += i + round;
    EXPECT(sum == 499500 + 1000 * round);
  }
#ifdef LENGTH
  int bins[9] = {0};
#pragma omp target parallel for reduction(+ : bins[:LENGTH])
  for (int i = 0; i < 9; i++) bins[0]++;
#endif
}
