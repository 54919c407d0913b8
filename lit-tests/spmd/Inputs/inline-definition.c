// An inline definition serves this file alone, whatever other files call by its name.
#pragma omp begin declare target
inline void scale_row(int *row, int length) {
#pragma omp parallel for
  for (int i = 0; i < length; i++) row[i] = -1;
}

void clear_row(int *row, int length) { scale_row(row, length); }
#pragma omp end declare target
