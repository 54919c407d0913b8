// Launches get the blocks and threads that libomptarget would give them on an H100 or an MI210.
//
// RUN: %ompforge sim --stock clang -fopenmp --offload-arch=sm_90 -O1 %s -o %t.nvidia
// RUN: %ompforge sim --stock clang -fopenmp --offload-arch=gfx90a -O1 %s -o %t.amd
// RUN: env OMPFORGE_SIM_TRACE=1 %t.nvidia 2>&1 | FileCheck %s --check-prefixes=NVIDIA,BOTH
// RUN: env OMPFORGE_SIM_TRACE=1 %t.amd 2>&1 | FileCheck %s --check-prefixes=AMD,BOTH
// RUN: env OMPFORGE_SIM_TRACE=1 OMP_NUM_TEAMS=3 OMP_TEAMS_THREAD_LIMIT=40 %t.nvidia 2>&1 \
// RUN:   | FileCheck %s --check-prefix=LIMITED

#include <omp.h>
#include <stdio.h>

static void combined(int trips) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < trips; i++) {}
}

int main(void) {
  // BOTH: 4 blocks of 32 threads
  // LIMITED: 3 blocks of 32 threads
  combined(100);
  // NVIDIA-NEXT: 1719 blocks of 64 threads
  // AMD-NEXT: 416 blocks of 256 threads
  // LIMITED-NEXT: 3 blocks of 40 threads
  combined(110000);

  // BOTH-NEXT: 7 blocks of 50 threads
  // LIMITED-NEXT: 3 blocks of 40 threads
#pragma omp target teams distribute parallel for num_teams(7) thread_limit(50)
  for (int i = 0; i < 10; i++) {}

  // NVIDIA-NEXT: 9 blocks of 128 threads
  // AMD-NEXT: 9 blocks of 256 threads
#pragma omp target teams distribute
  for (int i = 0; i < 9; i++) {}

  // The device has its own copy of the data, and knows its number.
  // BOTH: copy 1, device 2, initial 0
  int copy = 1, device = -1, initial = -1;
#pragma omp target device(2) map(to : copy) map(from : device, initial)
  copy = 5, device = omp_get_device_num(), initial = omp_is_initial_device();
  printf("copy %d, device %d, initial %d\n", copy, device, initial);
}
