// On AMD, the lanes that skip a branch do not run ahead and take a lock that those inside it need.
//
// RUN: %sim-run gfx90a %s

#include "../Inputs/expect.h"

int main(void) {
  int sum = 0;
#pragma omp target parallel for num_threads(64) map(tofrom : sum)
  for (int i = 0; i < 64; i++) {
    if (i % 3) {
#pragma omp critical
      sum++;
    }
#pragma omp critical
    sum += 100;
  }
  EXPECT(sum == 6442);
}
