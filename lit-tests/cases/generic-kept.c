// A callee the optimizer cannot see into (weak stands in for another file) sits between two parallel loops.
//
// RUN: %sim-run-rewritten 0 sm_90 %s
// LLVM 19's link for AMD resolves the weak callee before the plugin looks again.
// RUN: %sim-run-rewritten %if llvm19 %{ 1 %} %else %{ 0 %} gfx90a %s

#include "Inputs/verdict.h"

enum { LAUNCHES = 2 };

#pragma omp begin declare target
__attribute__((weak, noinline)) int next_ticket(int *slot) { return ++*slot; }
#pragma omp end declare target

static void sweep(int *a, int *b, int *calls, int rows, int cols) {
#pragma omp target teams distribute
  for (int r = 0; r < rows; r++) {
#pragma omp parallel for
    for (int c = 0; c < cols; c++) a[r * cols + c] = r ^ c;
    int ticket = next_ticket(&calls[r]); // exactly once per row
#pragma omp parallel for
    for (int c = 0; c < cols; c++) b[r * cols + c] = a[r * cols + cols - 1 - c] + ticket;
  }
}

int main(void) {
  int rows = 431, cols = 250, n = rows * cols;
  int *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b), *calls = calloc(rows, sizeof *calls);
  long wrong = 0;
#pragma omp target data map(alloc : a[:n]) map(from : b[:n]) map(tofrom : calls[:rows])
  for (int launch = 0; launch < LAUNCHES; launch++) sweep(a, b, calls, rows, cols);
  for (int r = 0; r < rows; r++) {
    wrong += calls[r] != LAUNCHES;
    for (int c = 0; c < cols; c++) wrong += b[r * cols + c] != (r ^ (cols - 1 - c)) + LAUNCHES;
  }
  return verdict(wrong);
}
