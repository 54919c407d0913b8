// A team scans in tiles, starting from the variable's original value.
//
// RUN: %device-ir sm_90 %s | FileCheck %s --implicit-check-not=log2 --implicit-check-not=lg2
// RUN: %remarks gfx90a %s | FileCheck %s --check-prefix=REMARK
// RUN: %sim-run-rewritten 7 sm_90,gfx90a %s
// RUN: %sim-run-rewritten 7 sm_90 %s -O0 -gline-tables-only

#include "../Inputs/expect.h"

enum { N = 8500, ROW = 45 };

typedef struct { long sum; char most; } Pair;
#pragma omp declare reduction(both : Pair : (omp_out.sum += omp_in.sum, omp_out.most |= omp_in.most)) \
    initializer(omp_priv = {0, 0})

// CHECK-LABEL: define {{.*}}_inclusive_l
// CHECK:       addrspace(3)
int inclusive(int n, int threads, int *in, int *out) {
  int sum = 5;
#pragma omp target map(in[:N], out[:N], sum)
  // REMARK: scan.c:[[#@LINE+1]]:{{.*}} [OF133]
#pragma omp parallel for reduction(inscan, + : sum) num_threads(threads)
  for (int i = 0; i < n; i++) {
    sum += in[i];
#pragma omp scan inclusive(sum)
    out[i] = sum;
  }
  return sum;
}

long exclusive(unsigned long n, int *in, int *out) {
  Pair pair = {1, 0};
  int most = 3, last = -1;
#pragma omp target map(in[:N], out[:N], pair, most, last)
#pragma omp parallel for simd reduction(inscan, both : pair) reduction(inscan, max : most) lastprivate(last)
  for (unsigned long i = 0; i < n; i++) {
    out[i] = pair.sum + most, last = i;
#pragma omp scan exclusive(pair, most)
    pair.sum += in[i], most = in[i] > most ? in[i] : most;
  }
  return pair.sum + most + last;
}

void rows(int *in, int *out) {
#pragma omp target teams distribute map(in[:N], out[:N])
  for (int r = 0; r < 9; r++) {
    int sum = r;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < ROW; i++) {
      out[r * ROW + i] = sum;
#pragma omp scan exclusive(sum)
      sum += in[r * ROW + i];
    }
  }
}

static void orphaned(int n, int *in, int *out) {
  static int total;
#pragma omp for reduction(inscan, + : total)
  for (int i = 0; i < n; i++) {
    total += in[i];
#pragma omp scan inclusive(total)
    out[i] = total;
  }
}

// A lone `for`, outside any region and in one.
void lone(int n, int *in, int *out) {
#pragma omp target map(in[:N], out[:N])
  {
    orphaned(3, in, out);
#pragma omp parallel num_threads(37)
    for (int round = 0; round < 2; round++) orphaned(n, in, out);
  }
}

void nested(int *in, int *out) {
#pragma omp target parallel for num_threads(3) map(in[:N], out[:N])
  for (int r = 0; r < 3; r++) {
    int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int i = 0; i < ROW; i++) {
      sum += in[r * ROW + i];
#pragma omp scan inclusive(sum)
      out[r * ROW + i] = sum;
    }
  }
}

void flags(int *in, int *out) {
  _Bool all = 1, any = 0;
#pragma omp target parallel map(in[:ROW], out[:ROW], all, any)
#pragma omp for reduction(inscan, && : all) reduction(inscan, || : any)
  for (int i = 0; i < ROW; i++) {
    all = all && in[i] < 5, any = any || in[i] > 1;
#pragma omp scan inclusive(all, any)
    out[i] = all + 2 * any;
  }
  EXPECT(!all && any);
}

// The same sweeps, written by the program, stay as they are.
// REMARK-COUNT-6: [OF133]
// REMARK-NOT:     [OF133]
void by_hand(long n, int *a) {
#pragma omp target map(a[:N])
  for (long distance = 1; distance < n; distance <<= 1)
    for (long i = n - 1; i >= distance; i--) a[i] += a[i - distance];
}

int main(void) {
  static int in[N], out[N], before[N + 1];
  for (int i = 0; i < N; i++) in[i] = i % 7, before[i + 1] = before[i] + in[i];
  int lengths[] = {-3, 0, 1, 2, 33, 8192, 8193, N};
  for (int k = 0; k < 8; k++) {
    int n = lengths[k];
    EXPECT(inclusive(n, k % 3 ? 128 - 45 * (k % 2) : 7, in, out) == 5 + before[n < 0 ? 0 : n]);
    for (int i = 0; i < n; i++) EXPECT(out[i] == 5 + before[i + 1]);
  }
  EXPECT(exclusive(3000, in, out) == 1 + before[3000] + 6 + 2999);
  for (int i = 0; i < 3000; i++) EXPECT(out[i] == 1 + before[i] + (i < 4 ? 3 : i < 7 ? i - 1 : 6));
  rows(in, out);
  for (int i = 0; i < 9 * ROW; i++) EXPECT(out[i] == i / ROW + before[i] - before[i / ROW * ROW]);
  lone(N, in, out);
  for (int i = 0; i < N; i++) EXPECT(out[i] == before[3] + before[N] + before[i + 1]);
  nested(in, out);
  for (int i = 0; i < 3 * ROW; i++) EXPECT(out[i] == before[i + 1] - before[i / ROW * ROW]);
  flags(in, out);
  for (int i = 0; i < ROW; i++) EXPECT(out[i] == (i < 5) + 2 * (i > 1));
  by_hand(20, in);
  EXPECT(in[19] == before[20]);
}
