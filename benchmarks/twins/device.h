// Shared by the CUDA programs.
#pragma once
#include "../workloads/harness.h"
#define GRID_STRIDE(i, n)                                                                                    \
  for (long i = blockIdx.x * long(blockDim.x) + threadIdx.x; i < (n); i += long(gridDim.x) * blockDim.x)

template <class T> T *upload(T *host, long n) {
  T *p;
  cudaMalloc(&p, n * sizeof(T));
  cudaMemcpy(p, host, n * sizeof(T), cudaMemcpyHostToDevice);
  return p;
}
