#pragma once
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

// The exit status for a run with this many wrong results.
static int verdict(long wrong) {
  if (wrong)
    printf("FAIL: %ld wrong\n", wrong);
  else
    puts("PASS");
  return wrong != 0;
}
