// An atomic maximum, minimum or claim that threads contend for reads first, and writes only if it has to.
//
// RUN: %device-ir sm_90,gfx90a %s | FileCheck %s
// RUN: %sim-run-rewritten 3 sm_90,gfx90a %s

static double high[2] = {-1, 1000}, low = 99, last;

// CHECK-LABEL: define {{.*}}_relaxed_
// CHECK:       [[OLD:%.*]] = load atomic double, {{.*}} monotonic
// CHECK-NEXT:  fcmp oge double [[OLD]],
// CHECK:       atomicrmw fmax
// CHECK:       fcmp ole double
// CHECK:       atomicrmw fmin
void relaxed(void) {
#pragma omp target teams distribute parallel for map(high, low)
  for (int i = 0; i < 300; i++) {
    double value = i * 7 % 300;
#pragma omp atomic compare
    if (high[i % 2] < value) { high[i % 2] = value; }
#pragma omp atomic compare
    if (value < low) { low = value; }
  }
}

static int owner[3] = {-1, -1, -1}, least = 5, claims;

// CHECK-LABEL: define {{.*}}_integers_
// CHECK:       icmp ne i32 {{.*}}, -1
// CHECK:       cmpxchg
// CHECK:       icmp sle i32
// CHECK:       atomicrmw min
// An array of unknown size may have an element for each thread.
// CHECK-NOT:   load atomic
// CHECK:       atomicrmw max
void integers(int *spread) {
#pragma omp target teams distribute parallel for map(owner, least, claims, spread[:300])
  for (int i = 0; i < 300; i++) {
    int seen, negative = -i;
#pragma omp atomic compare capture
    { seen = owner[i % 3]; if (owner[i % 3] == -1) { owner[i % 3] = i; } }
#pragma omp atomic compare
    if (negative < least) { least = negative; }
#pragma omp atomic compare
    if (spread[i] < i) { spread[i] = i; }
#pragma omp atomic
    claims += seen == -1;
  }
}

// Its write may publish others.
// CHECK-LABEL: define {{.*}}_ordered_
// CHECK-NOT:   load atomic
// CHECK:       atomicrmw fmax
void ordered(void) {
#pragma omp target teams distribute parallel for map(last)
  for (int i = 0; i < 300; i++) {
    double value = i;
#pragma omp atomic compare seq_cst
    if (last < value) { last = value; }
  }
}

int main(void) {
  static int spread[300];
  relaxed(), integers(spread), ordered();
  if (claims != 3 || owner[2] % 3 != 2 || least != -299 || spread[299] != 299)
    return 1;
  return high[0] != 298 || high[1] != 1000 || low != 0 || last != 299;
}
