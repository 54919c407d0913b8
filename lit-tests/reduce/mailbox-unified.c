// With unified memory a kernel can reach a reduction's variable by any pointer, so it gets no mailbox.
//
// RUN: %host-ir sm_90 %s | FileCheck %s
// RUN: %sim-run sm_90 %s

#include "../Inputs/expect.h"
#pragma omp requires unified_shared_memory

// CHECK-NOT: _mailbox_
int main(void) {
  int sum = 0;
  struct { int *address; } hidden = {&sum};
#pragma omp target teams num_teams(1) map(tofrom : sum)
  {
    *hidden.address = 1000;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 100; i++) sum++;
  }
  EXPECT(sum == 1100);
}
