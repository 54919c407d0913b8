// The launch benchmarks as people write CUDA: plain launches on the default stream, and a copy for a result.
#include "launches.h"

constexpr int BLOCK = 256, BLOCKS = CELLS / BLOCK;

template <class T> T *on_device(const T *host, int n) {
  T *device;
  cudaMalloc(&device, n * sizeof(T));
  cudaMemcpy(device, host, n * sizeof(T), cudaMemcpyDefault);
  return device;
}

__device__ int cell() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void tick(int *ticks, int number) { *ticks = number; }

// The last block to end leaves the total, so a launch needs no other call than the copy.
__global__ void add_up(const double *a, double *sums, unsigned *ended) {
  __shared__ double of_warp[BLOCK / 32];
  double sum = a[cell()];
  for (int distance = 16; distance; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x) return;
  for (int warp = 1; warp < BLOCK / 32; warp++) sum += of_warp[warp];
  atomicAdd(&sums[1], sum);
  __threadfence();
  if (atomicInc(ended, BLOCKS - 1) == BLOCKS - 1) sums[0] = __longlong_as_double(atomicExch((unsigned long long *)&sums[1], 0));
}

__global__ void find_slope(double *slope, const double *height, int n) {
  if (int i = cell(); i < n) slope[i] = height[i + 1 == n ? 0 : i + 1] - height[i];
}
__global__ void find_force(double *force, const double *slope, int n) {
  if (int i = cell(); i < n) force[i] = slope[i] - slope[i == 0 ? n - 1 : i - 1];
}
__global__ void add_scaled(double *to, const double *from, double factor, int n) {
  if (int i = cell(); i < n) to[i] += factor * from[i];
}
__global__ void scale(double *values, double factor, int n) {
  if (int i = cell(); i < n) values[i] *= factor;
}

static int empty() {
  int launches = 0, got, *ticks = on_device(&launches, 1);
  double ms = median_ms([&] {
    for (int i = 0, count = repeats(); i < count; i++) tick<<<1, 1>>>(ticks, ++launches);
    cudaDeviceSynchronize();
  });
  cudaMemcpy(&got, ticks, sizeof got, cudaMemcpyDefault);
  return report("empty", ms, got == launches);
}

static int small_sum() {
  double *host = random_array<double>(CELLS, 0, 1, 1), zeros[2] = {}, total = 0, want = 0;
  double *a = on_device(host, CELLS), *sums = on_device(zeros, 2);
  unsigned zero = 0, *ended = on_device(&zero, 1);
  double ms = median_ms([&] {
    total = 0;
    for (int i = 0; i < repeats(); i++) {
      double sum;
      add_up<<<BLOCKS, BLOCK>>>(a, sums, ended);
      cudaMemcpy(&sum, sums, sizeof sum, cudaMemcpyDeviceToHost);
      total += sum;
    }
  });
  for (int j = 0; j < CELLS; j++) want += host[j];
  return report("small_sum", ms, near(total, want * repeats()));
}

static int time_steps() {
  const int n = CELLS;
  double *host = random_array<double>(n, 0, 1, 1), *zeros = new double[n]();
  double *height = on_device(host, n), *speed = on_device(zeros, n), *slope = on_device(zeros, n), *force = on_device(zeros, n);
  long steps = 0;
  double ms = median_ms([&] {
    for (int i = 0, count = repeats(); i < count; i++, steps++) {
      find_slope<<<BLOCKS, BLOCK>>>(slope, height, n);
      find_force<<<BLOCKS, BLOCK>>>(force, slope, n);
      add_scaled<<<BLOCKS, BLOCK>>>(speed, force, DT, n);
      scale<<<BLOCKS, BLOCK>>>(speed, DAMPING, n);
      add_scaled<<<BLOCKS, BLOCK>>>(height, speed, DT, n);
    }
    cudaDeviceSynchronize();
  });
  cudaMemcpy(host, height, n * sizeof *host, cudaMemcpyDefault);
  return report("time_steps", ms, is_wave_after(steps, host, n));
}

__global__ void increment(int *values) { values[cell()]++; }

static int round_trip() {
  int *host = new int[LARGE](), *values = on_device(host, LARGE), calls = 0;
  double ms = median_ms([&] {
    cudaMemcpy(values, host, LARGE * sizeof *host, cudaMemcpyHostToDevice);
    increment<<<LARGE / BLOCK, BLOCK>>>(values);
    cudaMemcpy(host, values, LARGE * sizeof *host, cudaMemcpyDeviceToHost);
    calls++;
  });
  return report("round_trip", ms, std::count(host, host + LARGE, calls) == LARGE);
}

int main() { return empty() | round_trip() | small_sum() | time_steps(); }
