// A lambda or a functor that only reads a thread's copies does not keep its loop from being fused.
//
// RUN: %remarks sm_90 %s -w | FileCheck %s --implicit-check-not='OF11{{[06]}}'
// RUN: %sim-run gfx90a %s -w

#include "../Inputs/expect.h"

enum { N = 300 };

struct Line {
  int slope, offsets[2];
  int operator()(int i) const { return slope * i + offsets[i % 2]; }
};

// Each copy has memory of its own, so the loop changes no private variable.
struct Cursor {
  int *at = nullptr;
  Cursor() = default;
  Cursor(const Cursor &) : at(static_cast<int *>(malloc(sizeof(int)))) { *at = -1; }
  ~Cursor() { free(at); }
};

void behind_a_pointer(void) {
  int out[N];
  Cursor cursor;
  // CHECK: captured-by-reference.cpp:[[@LINE+1]]:{{.*}} [OF116]
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(4) schedule(static) firstprivate(cursor)
  for (int i = 0; i < N; i++) out[i] = *cursor.at = *cursor.at < 0 ? i : *cursor.at + 1;
  for (int i = 0; i < N; i++) EXPECT(out[i] == i);
}

int main(int count, char **) {
  int out[N], shift = count, at = -1;
  Line line{2, {0, 1}};
  behind_a_pointer();
  // CHECK: captured-by-reference.cpp:[[@LINE+1]]:{{.*}} [OF110]
#pragma omp target teams distribute parallel for firstprivate(line, shift) map(from : out)
  for (int i = 0; i < N; i++) [&] { out[i] = line(i) + shift; }();
  for (int i = 0; i < N; i++) EXPECT(out[i] == 2 * i + i % 2 + 1);

  // CHECK: captured-by-reference.cpp:[[@LINE+1]]:{{.*}} [OF116]
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(4) schedule(static) firstprivate(at)
  for (int i = 0; i < N; i++) [&] { out[i] = at = at < 0 ? i : at + 1; }();
  for (int i = 0; i < N; i++) EXPECT(out[i] == i);
}
