// One region that takes 256 MiB of pageable memory to the device and back.
#include "launches.h"

int main() {
  long n = scaled(LARGE);
  int *values = new int[n](), calls = 0;
  double ms = median_ms([&] {
#pragma omp target teams distribute parallel for map(tofrom : values[:n])
    for (long i = 0; i < n; i++) values[i]++;
    calls++;
  });
  return report("round_trip", ms, std::count(values, values + n, calls) == n);
}
