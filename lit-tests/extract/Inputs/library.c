#pragma omp begin declare target
int weights[4] = {2, 3, 5, 7};
int unrelated_table[4] = {1};

__attribute__((noinline)) int weigh(int value) { return value * weights[value & 3]; }
int unrelated(int value) { return unrelated_table[value]; }
#pragma omp end declare target
