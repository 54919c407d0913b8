// A fourth-order Laplacian of a smooth field on a large offset: nearly everything cancels, so one
// skipped rounding shows. The host gets no fused multiply-add; the device fuses unless it is strict.
//
// RUN: %sim-run sm_90 %s -Xarch_host -ffp-contract=off | FileCheck %s --check-prefix=FUSED
// RUN: env OMPFORGE_OPTIONS=fp-strict %sim-run sm_90,gfx90a %s -Xarch_host -ffp-contract=off > %t
// RUN: count 2 < %t
// RUN: FileCheck %s --check-prefix=STRICT --implicit-check-not=differ < %t
// FUSED: {{^[1-9][0-9]*}} of 3600 results differ from the host's
// STRICT-COUNT-2: {{^}}0 of 3600 results differ from the host's

#include <stdio.h>
#include <string.h>

enum { N = 64 };

static double laplacian(const double *u, double spacing) {
  double near = u[-1] + u[1] + u[-N] + u[N], far = u[-2] + u[2] + u[-2 * N] + u[2 * N];
  return (4.0 / 3 * near - 1.0 / 12 * far - 5 * u[0]) / (spacing * spacing);
}

int main(int argc, char **argv) {
  static double u[N * N], device[N * N];
  double spacing = 0.1 * argc;
  for (int i = 0; i < N * N; i++)
    u[i] = 1e6 + 1.0 / (3 + i / N + 0.7 * (i % N));

#pragma omp target teams distribute parallel for collapse(2) map(to : u) map(device)
  for (int y = 2; y < N - 2; y++)
    for (int x = 2; x < N - 2; x++)
      device[y * N + x] = laplacian(&u[y * N + x], spacing);

  int different = 0;
  for (int y = 2; y < N - 2; y++)
    for (int x = 2; x < N - 2; x++) {
      double host = laplacian(&u[y * N + x], spacing);
      different += memcmp(&host, &device[y * N + x], sizeof host) != 0;
    }
  printf("%d of %d results differ from the host's\n", different, (N - 4) * (N - 4));
}
