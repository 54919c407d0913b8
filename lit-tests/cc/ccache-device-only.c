// An edit that only the device compile sees must recompile, although the host's preprocessed text is the same.
//
// DEFINE: %{compile} = %ompforge cc ccache clang -O2 -fopenmp --offload-arch=sm_90 -MD -c edited.c
// RUN: rm -rf %t && mkdir %t && cd %t && export CCACHE_DIR=%t/cache
// RUN: cp %s edited.c && touch -t 202001010000 edited.c
// RUN: %{compile}
// RUN: %{compile}
// RUN: sed s/7001/7002/ %s > edited.c && touch -t 202001020000 edited.c
// RUN: %{compile}
// RUN: ccache --print-stats | FileCheck %s
//
// CHECK: cache_miss 2
// CHECK: direct_cache_hit 1

int answer(void) {
  int value = 0;
#pragma omp target map(value)
  {
#ifdef __NVPTX__
    value = 7001;
#endif
  }
  return value;
}
