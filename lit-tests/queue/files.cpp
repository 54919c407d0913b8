// Work stays queued across calls into another file, but only if the definition that runs is one that the plugin made.
//
// RUN: rm -rf %t && mkdir %t && cd %t && %stock-library
// DEFINE: %{stock} = clang++ -O2 -fPIC -I%S/Inputs %s
// RUN: %queue-cxx -fPIC -DLIBRARY -c %s -o library.o && %queue-cxx -fPIC -DCALLER -c %s -o caller.o
// RUN: %queue-cxx -c %s -o main.o && %{stock} -DSTOCK -c -o overrides.o
//
// RUN: %queue-cxx main.o caller.o library.o %t.stock.o -o plain && ./plain | FileCheck %s --check-prefixes=ALL,QUEUED
// RUN: llvm-ar rc library.a library.o
// RUN: %queue-cxx main.o caller.o library.a %t.stock.o -fuse-ld=lld -Wl,--gc-sections,-z,nostart-stop-gc,--icf=all -o archived
// RUN: ./archived | FileCheck %s --check-prefixes=ALL,QUEUED
// RUN: %queue-cxx -flto -DLIBRARY -c %s -o lto-library.o && %queue-cxx -flto -DCALLER -c %s -o lto-caller.o
// RUN: %queue-cxx -flto -fuse-ld=lld main.o lto-caller.o lto-library.o %t.stock.o -o lto
// RUN: ./lto | FileCheck %s --check-prefixes=ALL,QUEUED
// RUN: %queue-cxx -shared caller.o library.o -o both.so && %queue-cxx main.o ./both.so %t.stock.o -o shared
// RUN: ./shared | FileCheck %s --check-prefixes=ALL,QUEUED
//
// Calls between shared libraries drain, and each library still queues.
// RUN: %queue-cxx -shared library.o -o library.so && %queue-cxx main.o caller.o ./library.so %t.stock.o -o split
// RUN: ./split | FileCheck %s --check-prefixes=ALL,SPLIT
//
// Stock code takes the place of a weak function and of a template's instance, and by interposition of a plain one.
// RUN: %queue-cxx overrides.o main.o caller.o library.o %t.stock.o -o overridden
// RUN: ./overridden | FileCheck %s --check-prefixes=ALL,OVERRIDDEN
// RUN: %queue-cxx overrides.o main.o caller.o library.o %t.stock.o -fuse-ld=lld -o overridden
// RUN: ./overridden | FileCheck %s --check-prefixes=ALL,OVERRIDDEN
// RUN: %{stock} -DSTOCK -DINTERPOSER -c -o interposer.o
// RUN: %queue-cxx interposer.o main.o ./both.so %t.stock.o -o interposed
// RUN: ./interposed | FileCheck %s --check-prefixes=ALL,INTERPOSED

#include "counter.h"

void bump(), check_all();
int peek(), weak_peek(), bump_and_peek();
template <class T> int instance_peek();
extern bool is_wary;

// An optimizer may not remove its observer, and another object's copy does not drain before it.
__attribute__((noinline)) inline int inline_peek() { return is_wary ? stock_has_run() : has_run(); }

template <class T> __attribute__((noinline)) void bump_in_template() { BUMP; }

#if defined LIBRARY
bool is_wary;
void bump() { BUMP; }
int peek() { return is_wary ? stock_has_run() : has_run(); }
int bump_and_peek() { BUMP; return has_run(); }
__attribute__((weak)) int weak_peek() { return has_run(); }
template <class T> int instance_peek() { return is_wary ? stock_has_run() : has_run(); }
template int instance_peek<int>();

#elif defined STOCK
int weak_peek() { return has_run(); }
template <class T> int instance_peek() { return is_wary ? stock_has_run() : has_run(); }
template int instance_peek<int>();
int (*keep_inline_peek)() = inline_peek;
#ifdef INTERPOSER
int peek() { return has_run(); }
#endif

#elif defined CALLER
void check_all() {
  // QUEUED:     plain: queued
  // SPLIT:      plain: ran
  // OVERRIDDEN: plain: queued
  // INTERPOSED: plain: ran
  AFTER("plain", bump(), ran = peek());
  // ALL-NEXT: within: queued
  AFTER("within", ran = bump_and_peek());
  // ALL-NEXT: weak: ran
  AFTER("weak", bump(), ran = weak_peek());
  // QUEUED-NEXT:     instance: queued
  // SPLIT-NEXT:      instance: ran
  // OVERRIDDEN-NEXT: instance: ran
  // INTERPOSED-NEXT: instance: ran
  AFTER("instance", bump(), ran = instance_peek<int>());
  // ALL-NEXT: inline: ran
  AFTER("inline", bump(), ran = inline_peek());
  // ALL-NEXT: template: queued
  AFTER("template", bump_in_template<int>(), ran = has_run());
  is_wary = true;
  // ALL-NEXT: observer in the other file: ran
  AFTER("observer in the other file", bump(), ran = peek());
}

#else
int main() {
  stock_map_counter();
  check_all();
}
#endif
