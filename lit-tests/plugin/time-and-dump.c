// `time` and `dump` name the passes that a step stands for, and leave out those that are off.
//
// RUN: %raw-ir sm_90 %s > %t.ll
// RUN: %opt -passes='ompforge<time;disable=omp-reduce>' -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=TIME
// RUN: %opt -passes='ompforge<dump=omp-loops>' -disable-output %t.ll 2>&1 | FileCheck %s --check-prefix=DUMP
// RUN: %opt -passes='omp-lds<dump=omp-loops>' -disable-output %t.ll 2>&1 | count 0

// TIME:      ompforge: omp-spmd, omp-loops, omp-team-memory: {{[0-9.]+}} ms
// TIME-NEXT: ompforge: omp-queue: {{[0-9.]+}} ms
// TIME-NEXT: ompforge: omp-lds: {{[0-9.]+}} ms
// TIME-NOT:  ompforge

// DUMP: ; IR after omp-spmd, omp-loops, omp-reduce, omp-team-memory
// DUMP: "ompforge-rewritten"

void clear(int *cells, int n) {
#pragma omp target teams distribute parallel for map(cells[ : n])
  for (int i = 0; i < n; i++) cells[i] = 0;
}
