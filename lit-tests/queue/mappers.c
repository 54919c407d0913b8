// A region whose mapper finds everything on the device is launched directly.
//
// LLVM 19 loses the results of an array with a mapper, with or without the plugin.
// UNSUPPORTED: llvm19
// RUN: %queue-cc %s -o %t && %t all && env OMPFORGE_NO_QUEUE=1 %t all
// RUN: env OMPFORGE_SIM_STATS=1 %t 2>&1 | FileCheck %s
//
// CHECK: "launches": 20, {{.*}} "libomptarget_launches": 1,

#include <omp.h>
#include <stdlib.h>

#define EXPECT(condition) if (!(condition)) exit(__LINE__)
enum { N = 40, STEPS = 20 };

typedef struct {
  int count, *items;
} Bag;
#pragma omp declare mapper(Bag bag) map(bag, bag.items[:bag.count])
#pragma omp declare mapper(fresh : Bag bag) map(bag) map(always, tofrom : bag.items[:bag.count])

static Bag *new_bags(void) {
  Bag *bags = malloc(N * sizeof *bags);
  for (int i = 0; i < N; i++) bags[i] = (Bag){1 + i % 4, calloc(8, sizeof(int))};
  return bags;
}

static void step(Bag *bags, int n) {
#pragma omp target teams distribute parallel for map(bags[:n])
  for (int i = 0; i < n; i++) bags[i].items[0] += i + 1;
}

static void resident(void) {
  Bag *bags = new_bags();
#pragma omp target data map(bags[:N])
  for (int round = 0; round < STEPS; round++) step(bags, N);
  for (int i = 0; i < N; i++) EXPECT(bags[i].items[0] == STEPS * (i + 1));
}

// Each number of iterations is a new shape, which libomptarget must launch.
static void growing(void) {
  Bag *bags = new_bags();
#pragma omp target data map(bags[:N])
  for (int n = 1; n <= N; n++) {
#pragma omp target teams distribute map(bags[:N])
    for (int i = 0; i < n; i++) bags[i].items[0]++;
  }
  for (int i = 0; i < N; i++) EXPECT(bags[i].items[0] == N - i);
}

// Near misses. In each, earlier launches have been direct.

static void absent(void) {
  Bag *bags = new_bags();
  for (int round = 1; round <= 3; round++) {
    step(bags, N);
    EXPECT(bags[6].items[0] == 7 * round);
  }
}

static void gets_new_items(void) {
  Bag *bags = new_bags();
  int *old = bags[5].items, others[4] = {100};
#pragma omp target data map(bags[:N])
  {
    for (int round = 0; round < 4; round++) {
      bags[5].items = round == 3 ? others : old;
      step(bags, N);
    }
    EXPECT(others[0] == 106);
    bags[5].items = old;
  }
  EXPECT(old[0] == 18);
}

static void always_copies(void) {
  Bag *bags = new_bags();
#pragma omp target data map(bags[:N])
  for (int round = 1; round <= 3; round++) {
    bags[2].items[1] = round;
#pragma omp target map(mapper(fresh), tofrom : bags[:N])
    bags[2].items[0] = bags[2].items[1];
    EXPECT(bags[2].items[0] == round);
  }
}

// The mapper itself lets another thread in, after the runtime has found the device unshared.
static int is_interrupted;

static int count_of(Bag *bag) {
  if (is_interrupted) {
    is_interrupted = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp target update to(is_interrupted) if (omp_get_thread_num())
    }
  }
  return bag->count;
}
#pragma omp declare mapper(slow : Bag bag) map(bag, bag.items[:count_of(&bag)])

static void interrupted(void) {
  Bag *bags = new_bags();
#pragma omp target data map(bags[:N], is_interrupted)
  {
    is_interrupted = 1;
#pragma omp target map(mapper(slow), tofrom : bags[:N])
    bags[3].items[0]++;
  }
  EXPECT(bags[3].items[0] == 1);
}

int main(int argc, char **argv) {
  resident();
  if (argc > 1) growing(), absent(), gets_new_items(), always_copies(), interrupted();
}
