// CUDA written for the two extreme histograms, timed like the other twins.
#include "device.h"

// Each thread counts a run of equal bytes in a register and touches shared memory only when the run ends.
__global__ void histogram_of_runs(const unsigned char *x, int n, int *bins) {
  __shared__ int local[256];
  local[threadIdx.x] = 0;
  __syncthreads();
  int bin = 0, run = 0;
#pragma unroll 4
  GRID_STRIDE (i, n) {
    if (x[i] != bin) {
      if (run) atomicAdd(&local[bin], run);
      bin = x[i];
      run = 0;
    }
    run++;
  }
  atomicAdd(&local[bin], run);
  __syncthreads();
  if (local[threadIdx.x]) atomicAdd(&bins[threadIdx.x], local[threadIdx.x]);
}

__global__ void histogram_in_global_memory(const int *x, int n, int *bins) {
#pragma unroll 4
  GRID_STRIDE (i, n) atomicAdd(&bins[x[i]], 1);
}

template <class T>
int measure(const char *name, void (*kernel)(const T *, int, int *), int bin_count, double lo, double hi) {
  const int n = 1 << 26, wave = 132 * 8;
  std::vector<int> got(bin_count), want(bin_count);
  T *input = random_array<T>(n, lo, hi, 1), *x = upload(input, n);
  int *bins = upload(got.data(), bin_count);
  double ms = median_ms([&] {
    cudaMemsetAsync(bins, 0, bin_count * sizeof(int));
    kernel<<<wave, 256>>>(x, n, bins);
    cudaMemcpy(got.data(), bins, bin_count * sizeof(int), cudaMemcpyDeviceToHost);
  });
  for (int i = 0; i < n; i++) want[input[i]]++;
  return report(name, ms, got == want);
}

int main() {
  return measure("histogram_equal", histogram_of_runs, 256, 77, 77) |
         measure("histogram_million", histogram_in_global_memory, 1000000, 0, 1000000);
}
