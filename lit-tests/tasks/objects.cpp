// Each private object of a task is destroyed once.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s
// RUN: %remarks sm_90 %s | FileCheck %s

#include "../Inputs/expect.h"

struct alignas(32) Counted {
  int *alive, value;
  Counted(int *alive) : alive(alive), value(7) { ++*alive; }
  Counted(const Counted &other) : alive(other.alive), value(other.value) { ++*alive; }
  ~Counted() { --*alive; }
};

int main() {
  int alive = 0, sum = 0;
#pragma omp target parallel num_threads(4) map(alive, sum)
#pragma omp single
  {
    Counted object(&alive);
#pragma omp task firstprivate(object)
    sum += object.value++ + (unsigned long)&object % alignof(Counted);
#pragma omp taskwait
    // CHECK: objects.cpp:[[#@LINE+1]]:{{.*}} constructors or destructors [OF132]
#pragma omp taskloop firstprivate(object) num_tasks(3) reduction(+ : sum)
    for (int i = 0; i < 6; i++) sum += object.value++;
  }
  EXPECT(alive == 0 && sum == 7 + 3 * (7 + 8));
}
