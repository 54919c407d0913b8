#include <omp.h>

#pragma omp begin declare target
// Weak, so that it is unknown even in the same file.
__attribute__((weak)) int where(void) {
  return omp_get_level() << 24 | omp_get_team_num() << 16 | omp_get_num_threads() << 8 | omp_get_thread_num();
}
#pragma omp end declare target
