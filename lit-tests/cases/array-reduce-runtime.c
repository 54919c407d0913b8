// Array-section reduction whose length is known only at run time.
//
// RUN: %sim-run-rewritten 1 sm_90,gfx90a %s

#include "Inputs/verdict.h"

int main(int argc, char **argv) {
  int bins = 22 + argc, n = 100003;
  long *count = malloc((bins + 1) * sizeof *count), *want = malloc((bins + 1) * sizeof *want), wrong = 0;
  for (int b = 0; b <= bins; b++) count[b] = want[b] = 100 + b; // the last one is a guard
  for (int i = 0; i < n; i++) want[(i * 7 + i / 5) % bins] += i % 3;
#pragma omp target teams distribute parallel for map(tofrom : count[:bins]) reduction(+ : count[:bins])
  for (int i = 0; i < n; i++) count[(i * 7 + i / 5) % bins] += i % 3;
  for (int b = 0; b <= bins; b++) wrong += count[b] != want[b];
  return verdict(wrong);
}
