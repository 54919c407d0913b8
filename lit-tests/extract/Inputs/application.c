// Several kernels in two files. They follow a stored pointer, read device variables and reduce.
#include <stdio.h>

enum { N = 4096 };

struct Field {
  int *values;
};

int offset;
#pragma omp declare target(offset)
int weigh(int value);

static void fill(struct Field *field) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++)
    field->values[i] = i;
}

static void step(struct Field *field) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++)
    field->values[i] = weigh(field->values[i]) + offset;
}

static long total(struct Field *field) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < N; i++)
    sum += field->values[i];
  return sum;
}

int main(void) {
  static int values[N];
  struct Field field = {values};
#pragma omp target enter data map(to : field, field.values[ : N])
  fill(&field);
  for (offset = 1; offset <= 3; offset++) {
#pragma omp target update to(offset)
    step(&field);
  }
  printf("total %ld\n", total(&field));
}
