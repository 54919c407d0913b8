// A `target update` with a stride is found wherever C++ can put one, and leaves the others as they were.
//
// RUN: %sim-run sm_90 %s -std=c++17

#include "../Inputs/expect.h"

static int cells[8], two = 2;

#define UPDATE [] { PRAGMA(omp target update from(cells[0:4:two])) }

struct Initialized {
  void (*listed)(), (*member)() = UPDATE;
  Initialized() : listed(UPDATE) {}
  static inline auto shared = UPDATE;
};

template <int> auto variable = UPDATE;
template <class> void instance() { UPDATE(); }
static void with_default(void (*given)() = UPDATE) { given(); }

static void check(void (*update)()) {
  for (int &cell : cells) cell = 1;
#pragma omp target data map(to : cells)
  {
    for (int &cell : cells) cell = 0;
    update();
  }
  for (int i = 0; i < 8; i++) EXPECT(cells[i] == 1 - i % 2);
}

// clang gives the entry that spans these members a negative size.
struct Base { int first, second; double rest[4]; };
struct Derived : Base { int own; };

int main() {
  check(Initialized().listed);
  check(Initialized().member);
  check(Initialized::shared);
  check(variable<1>);
  check(instance<int>);
  check(instance<long>);
  check([] { with_default(); });

  Derived both{{0, 1}, 2};
#pragma omp target data map(to : both)
  {
    both.second = both.own = 0;
#pragma omp target update from(both.second, both.own)
  }
  EXPECT(both.second == 1 && both.own == 2);
}
