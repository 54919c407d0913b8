// A kernel that does nothing, on data that is on the device. Its argument changes, so no graph can hold it.
#include "launches.h"

int main() {
  int *ticks = new int[1](), launches = 0;
  double ms;
#pragma omp target data map(tofrom : ticks[:1])
  ms = median_ms([&] {
    for (int i = 0, count = repeats(); i < count; i++) {
      int number = ++launches;
#pragma omp target teams distribute parallel for
      for (int j = 0; j < 1; j++) ticks[j] = number;
    }
  });
  return report("empty", ms, ticks[0] == launches);
}
