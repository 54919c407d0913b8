#pragma omp begin declare target
int prepare_row(int *row, int length) {
#pragma omp parallel for
  for (int i = 0; i < length; i++) row[i] += i;
  return ++row[0];
}
#pragma omp end declare target
