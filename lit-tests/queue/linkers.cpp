// A call drains if the linker has led it to anything but the definition that its marker came with.
//
// RUN: rm -rf %t && mkdir %t && cd %t && %stock-library
// RUN: %queue-cxx -c %s -o main.o && %queue-cxx -DLIBRARY -c %s -o library.o
// RUN: clang++ -O2 -I%S/Inputs -DSTOCK -c %s -o other.o
// RUN: %queue-cxx main.o library.o %t.stock.o -o plain && ./plain | FileCheck %s --check-prefixes=CHECK,QUEUED
// RUN: %queue-cxx main.o library.o other.o %t.stock.o -Wl,--wrap=peek,-z,muldefs -o wrapped && ./wrapped | FileCheck %s --check-prefixes=CHECK,RAN
// RUN: %queue-cxx main.o other.o library.o %t.stock.o -Wl,-z,muldefs -o replaced && ./replaced | FileCheck %s --check-prefixes=CHECK,RAN
//
// A test may weaken a function to put its own in that place.
// RUN: llvm-objcopy --weaken-symbol=peek library.o weak.o && %queue-cxx -DMOCK -c %s -o mock.o
// RUN: %queue-cxx main.o weak.o mock.o %t.stock.o -o mocked && ./mocked | FileCheck %s --check-prefixes=CHECK,RAN
//
// The program overrides a library's hook, which does nothing by default.
// RUN: %queue-cxx -O0 -fPIC -shared -DHOOKED %s -o hooked.so && clang++ -O2 -I%S/Inputs -DHOOK -c %s -o hook.o
// RUN: %queue-cxx hook.o ./hooked.so %t.stock.o -o hooked && ./hooked | FileCheck %s --check-prefix=RAN

#include "counter.h"

extern "C" int peek();

#if defined LIBRARY || defined MOCK
int peek() { return has_run(); }
#elif defined STOCK
int peek() { return has_run(); }
extern "C" int __wrap_peek() { return has_run(); }
#elif defined HOOKED
int peek() { return 0; }
void run() { AFTER("peek", BUMP; ran = peek()); }
#elif defined HOOK
int peek() { return has_run(); }
void run();
int main() { stock_map_counter(), run(); }
#else

// Its table of labels keeps it from being copied.
template <class T> __attribute__((noinline)) int interpret(const char *code) {
  static void *table[] = {&&stop, &&bump, &&twice};
  int steps = 0;
  goto *table[*code++];
twice:
  steps++;
bump:
  BUMP;
  steps++;
  goto *table[*code++];
stop:
  return steps;
}

int main(int argc, char **) {
  stock_map_counter();
  // QUEUED: peek: queued
  // RAN:    peek: ran
  AFTER("peek", BUMP; ran = peek());
  char code[] = {char(argc), 2, 1, 2, 0};
  int steps = interpret<int>(code);
  // CHECK: 6 steps, ran 1
  printf("%d steps, ran %d\n", steps, has_run());
}
#endif
