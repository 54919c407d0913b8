long sum(const int *x, int n) {
  long total = 0;
#pragma omp target teams distribute parallel for reduction(+ : total) map(to : x[:n])
  for (int i = 0; i < n; i++) total += x[i];
  return total;
}
