#include <omp.h>

#pragma omp begin declare target
int calls;

void stat(double value) {
#pragma omp atomic
  calls++;
}

double y1(double value) { return stat(value), value; }

int access(const char *path, int mode) { return omp_get_thread_num() + mode; }
#pragma omp end declare target
