#pragma once
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

// Ends the program with the line of the first wrong result.
#define EXPECT(condition)                                                                                    \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), exit(1)))

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
