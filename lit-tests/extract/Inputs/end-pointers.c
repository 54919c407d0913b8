// Pointers one past the end of a variable and of an allocation: as output, as input and as an argument.
#include <omp.h>

#pragma omp begin declare target
int table[64], other[64], *stored[3];
long lengths[3];
#pragma omp end declare target

static void point(void) {
#pragma omp target
  stored[0] = table, stored[1] = table + 64, stored[2] = other;
}

static void walk(int *end) {
#pragma omp target is_device_ptr(end)
  lengths[0] += stored[1] - stored[0], lengths[1] += end - table, lengths[2] += stored[2] - other;
}

static void mark(int *end) {
#pragma omp target is_device_ptr(end)
  end[-1] = 1;
}

int main(void) {
  point();
  walk((int *)omp_get_mapped_ptr(table, 0) + 64);
  int *block = omp_target_alloc(sizeof table, 0), *next = omp_target_alloc(sizeof table, 0);
  mark(block + 64);
#pragma omp target update from(lengths)
  return !(next && lengths[0] == 64 && lengths[1] == 64 && lengths[2] == 0);
}
