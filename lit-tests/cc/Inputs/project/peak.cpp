extern "C" int peak(const int *x, int n) {
  int top = x[0];
#pragma omp target teams distribute parallel for reduction(max : top) map(to : x[:n])
  for (int i = 0; i < n; i++) top = x[i] > top ? x[i] : top;
  return top;
}
