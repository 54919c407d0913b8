#pragma omp begin declare target
int prepare_row(int *row, int length) {
  int least = length;
#pragma omp parallel for reduction(min : least)
  for (int i = 0; i < length; i++) row[i] += i, least = i < least ? i : least;
  return ++row[least];
}
#pragma omp end declare target
