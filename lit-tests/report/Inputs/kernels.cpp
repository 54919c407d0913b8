// One kernel for each thing that the report has to notice.
#include <cstddef>

extern "C" void *malloc(size_t);
extern "C" void free(void *);

#ifndef WIDTH
#define WIDTH 100
#endif

namespace grid {
template <typename T> void scale(T *values) {
#pragma omp target teams distribute parallel for map(values[ : 999])
  for (int i = 0; i < 999; i++)
    values[i] *= 2;
}
template void scale(float *);
} // namespace grid

[[gnu::noinline]] int walk(int n) { return n < 2 ? n : (walk(n - 1) * 3 + walk(n - 2)) ^ n; }

void recurse(int n) {
#pragma omp target map(n)
  n = walk(n);
}

[[gnu::noinline]] void *allocate(int bytes) { return malloc(bytes); }

void use_heap(void *block, int bytes) {
#pragma omp target map(block)
  block = allocate(bytes);
}

void big_frame(int *out, int n) {
#pragma omp target teams distribute parallel for map(out[ : n])
  for (int i = 0; i < n; i++) {
    volatile int table[6000];
    table[i] = n;
    out[i] = table[out[i]];
  }
}

// 1,024 threads leave too few registers for the sums.
void spill(double *out, int n) {
#pragma omp target teams distribute parallel for map(out[ : n]) thread_limit(1024)
  for (int i = 0; i < n; i++) {
    double sums[WIDTH] = {};
    for (int j = 0; j < n; j++)
#pragma unroll
      for (int k = 0; k < WIDTH; k++)
        sums[k] += out[j + k] * i;
#pragma unroll
    for (int k = 0; k < WIDTH; k++)
      out[i + k] = sums[k];
  }
}

int main() {}
