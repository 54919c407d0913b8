// User-defined reduction on a struct.
#include "harness.h"

struct Best {
  double value;
  long index;
};

#pragma omp declare reduction(                                                                               \
        best:Best : omp_out =                                                                                \
            omp_in.value > omp_out.value || (omp_in.value == omp_out.value && omp_in.index < omp_out.index)  \
                    ? omp_in                                                                                 \
                    : omp_out) initializer(omp_priv = Best{-1e300, -1})

static Best argmax(const double *x, int n) {
  Best b{-1e300, -1};
#pragma omp target teams distribute parallel for reduction(best : b)
  for (int i = 0; i < n; i++)
    if (x[i] > b.value) b = {x[i], i};
  return b;
}

int main() {
  int n = scaled(1L << 26);
  double *x = random_array<double>(n, 0, 1, 1), ms;
  Best got;
#pragma omp target data map(to : x[:n])
  ms = median_ms([&] { got = argmax(x, n); });
  return report("argmax", ms, got.index == std::max_element(x, x + n) - x);
}
