// Programs with no `target data`, and the same with one placed by hand around their loop.
#pragma once
#include "../workloads/harness.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#ifdef PLACED
#define NAME(name) name "_placed"
#define TARGET_DATA(...) PRAGMA(omp target data __VA_ARGS__)
#else
#define NAME(name) name
#define TARGET_DATA(...)
#endif

constexpr int STEPS = 200;
