// If the link picks a copy of a kernel that does not announce itself, its launches wait.
//
// RUN: %stock-library
// RUN: env OMPFORGE_OPTIONS=disable=omp-queue %queue-cxx -foffload-lto -DOTHER -c %s -o %t.other.o
// RUN: %queue-cxx -foffload-lto -c %s -o %t.o
// RUN: %queue-cxx -foffload-lto %t.other.o %t.o %t.stock.o -o %t && %t | FileCheck %s --check-prefix=OTHER
// RUN: %queue-cxx -foffload-lto %t.o %t.other.o %t.stock.o -o %t && %t | FileCheck %s --check-prefix=OWN
// OTHER: template: ran
// OWN:   template: queued

#include "counter.h"

template <class T> void bump() { BUMP; }

#ifdef OTHER
void use() { bump<int>(); }
#else
int main() {
  stock_map_counter();
  AFTER("template", bump<int>(), ran = has_run());
}
#endif
