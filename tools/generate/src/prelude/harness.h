
typedef void Program(u64 *out, long size, int z);

#pragma clang optimize off
static int compare(Program *offload, Program *serial, long size) {
  volatile int zero = 0;
  u64 *got = malloc(size * sizeof(u64)), *want = malloc(size * sizeof(u64));
  for (long i = 0; i < size; i++) got[i] = want[i] = i ? mix(i, size) : 0;
  serial(want, size, zero);
  offload(got, size, zero);
  if (got[0]) return printf("FAIL: the EXPECT on line %llu\n", got[0]), 1;
  for (long i = 0; i < size; i++)
    if (got[i] != want[i]) return printf("FAIL: out[%ld] is %llx, not %llx\n", i, got[i], want[i]), 1;
  return puts("PASS"), 0;
}

static int run(u64 seed, char **argv) {
  switch (seed) {
CASES
  }
  return puts("FAIL: no such seed"), 2;
}

int main(int argc, char **argv) {
  int status = argc == 1 ? run(FIRSTu, argv) : 0;
  for (int i = 1; i < argc; i++) status |= run(strtoull(argv[i], 0, 10), argv);
  return status;
}
