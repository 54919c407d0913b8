// Every thread reads what one of them stored. LLVM's openmp-opt alone gives each its own value instead.
//
// RUN: %device-ir gfx90a %s -mllvm -print-before=openmp-opt 2>%t.dump | FileCheck %s --check-prefix=FINAL
// RUN: FileCheck %s --input-file=%t.dump
// RUN: %sim-run sm_90,gfx90a %s
// RUN: %sim-run sm_90,gfx90a -O1 -foffload-lto %s

#include "../Inputs/expect.h"

// CHECK:     @llvm.compiler.used = {{.*}} @chosen.i.team
// FINAL-NOT: @llvm.compiler.used = {{.*}}.team
// FINAL-NOT: ompforge_shield

// What the program itself keeps alive stays so.
// FINAL: @llvm.{{(compiler.)?}}used = {{.*}} @note.kept
void note(int value) {
  __attribute__((used)) static int kept;
  kept = value;
}

int main(int count, char **arguments) {
  int seen[64], last = -1, sum = 0;
#pragma omp target teams num_teams(1) map(from : seen)
  {
    int chosen;
#pragma omp parallel num_threads(64)
    {
      int thread = omp_get_thread_num(), mine = 7 * thread + count;
      if (thread == 5) chosen = mine, note(mine);
#pragma omp barrier
      seen[thread] = chosen;
    }
  }
  for (int thread = 0; thread < 64; thread++) EXPECT(seen[thread] == 36);

#pragma omp target teams distribute parallel for lastprivate(last) map(last) reduction(+ : sum)
  for (int i = 0; i < 406 + count; i++) last = i, sum++;
  EXPECT(last == 406 && sum == 407);
}
