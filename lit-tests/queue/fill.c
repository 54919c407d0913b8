// `omp_target_memset` uploads nothing, and sets exactly its bytes after the kernels before it.
//
// RUN: %queue-cc %s -o %t && env OMPFORGE_SIM_STATS=1 %t 2>&1 | FileCheck %s
// CHECK: "bytes_to_device": {{[0-9]?[0-9]?[0-9]}},

#include "../Inputs/expect.h"

enum { N = 100000 };
static char seen[N];

int main(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  char *bytes = omp_target_alloc(N, device);
  for (int round = 0; round < 3; round++)
#pragma omp target is_device_ptr(bytes)
    bytes[0] = bytes[1] = bytes[N - 1] = round;
  EXPECT(omp_target_memset(bytes + 1, 0x107, N - 2, device) == bytes + 1);
  omp_target_memcpy(seen, bytes, N, 0, 0, host, device);
  for (int i = 0; i < N; i++) EXPECT(seen[i] == (i % (N - 1) ? 7 : 2));
  omp_target_memset(seen, 3, N, host);
  EXPECT(seen[N - 1] == 3);
}
