// The scan in one block, on CUB.
#include "../twins/device.h"
#include <cub/cub.cuh>
#include <numeric>

constexpr int THREADS = 1024, EACH = 8;

__global__ void __launch_bounds__(THREADS) running_sums(const int *x, int *y, int n) {
  using Load = cub::BlockLoad<int, THREADS, EACH, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Scan = cub::BlockScan<int, THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
  using Store = cub::BlockStore<int, THREADS, EACH, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } shared;
  int total = 0;
  auto carry = [&](int of_tile) { return (total += of_tile) - of_tile; };
  for (int first = 0; first < n; first += THREADS * EACH) {
    int items[EACH];
    Load(shared.load).Load(x + first, items, n - first, 0);
    __syncthreads();
    Scan(shared.scan).InclusiveSum(items, items, carry);
    __syncthreads();
    Store(shared.store).Store(y + first, items, n - first);
    __syncthreads();
  }
}

int main() {
  int n = 1000000, *input = random_array<int>(n, 0, 100, 1), *x = upload(input, n), *y = upload(input, n);
  double ms = median_ms([&] {
    running_sums<<<1, THREADS>>>(x, y, n);
    cudaDeviceSynchronize();
  });
  std::vector<int> got(n);
  cudaMemcpy(got.data(), y, n * sizeof(int), cudaMemcpyDeviceToHost);
  std::partial_sum(input, input + n, input);
  return report("scan", ms, std::equal(got.begin(), got.end(), input));
}
