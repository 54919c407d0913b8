#include <math.h>
#include <omp.h>
#include <stdio.h>

int main(void) {
  double sum = 0;
  int on_host = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(| : on_host)
  for (int i = 0; i < 100000; i++) {
#ifdef WITH_MATH
    sum += round(exp(log(i + 1.0)));
#else
    sum += i + 1;
#endif
    on_host |= omp_is_initial_device();
  }
  if (on_host || sum != 5000050000.0) {
    fprintf(stderr, on_host ? "error: it ran on the host\n" : "error: its result is wrong\n");
    return 1;
  }
}
