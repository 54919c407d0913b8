// A CUDA-style stencil with a tile for each team links for AMD at every level: SPMD, the tile in LDS,
// and no dynamic stack.
//
// DEFINE: %{link} = %cc --offload-arch=gfx908 %s -o %t
// DEFINE: %{check} = %ompforge report --json %t | FileCheck %s
// RUN: %{link} -O0 && %{check}
// RUN: %{link} -O1 && %{check}
// RUN: %{link} -O2 && %{check}
// RUN: %{link} -O3 && %{check}
// RUN: %sim-run gfx908 %s -O0
// RUN: %sim-run sm_90 %s

// CHECK: "mode": "generic-spmd"
// CHECK: "stack_unbounded": false
// CHECK: "shared": 1536
// CHECK: "heap": false

#include "../Inputs/expect.h"

enum { SIDE = 8, BLOCKS = 2, INNER = SIDE - 2, WIDTH = BLOCKS * INNER + 2, DEPTH = 6 };
double in[DEPTH][WIDTH][WIDTH], out[DEPTH][WIDTH][WIDTH];

static void sweep(void) {
#pragma omp target teams num_teams(BLOCKS * BLOCKS) thread_limit(SIDE * SIDE)
  {
    double tile[3][SIDE][SIDE];
#pragma omp parallel
    {
      int tx = omp_get_thread_num() % SIDE, ty = omp_get_thread_num() / SIDE;
      int x = omp_get_team_num() % BLOCKS * INNER + tx, y = omp_get_team_num() / BLOCKS * INNER + ty;
      for (int z = 0; z < 2; z++) tile[z][ty][tx] = in[z][y][x];
      for (int z = 1; z < DEPTH - 1; z++) {
        tile[(z + 1) % 3][ty][tx] = in[z + 1][y][x];
#pragma omp barrier
        if (tx > 0 && tx <= INNER && ty > 0 && ty <= INNER)
          out[z][y][x] = tile[(z + 1) % 3][ty][tx] - tile[(z - 1) % 3][ty][tx] + tile[z % 3][ty - 1][tx] +
                         tile[z % 3][ty][tx + 1];
#pragma omp barrier
      }
    }
  }
}

int main(void) {
  for (int z = 0; z < DEPTH; z++)
    for (int y = 0; y < WIDTH; y++)
      for (int x = 0; x < WIDTH; x++) in[z][y][x] = z * z * 100 + y * x;
  sweep();
  for (int z = 1; z < DEPTH - 1; z++)
    for (int y = 1; y < WIDTH - 1; y++)
      for (int x = 1; x < WIDTH - 1; x++)
        EXPECT(out[z][y][x] == in[z + 1][y][x] - in[z - 1][y][x] + in[z][y - 1][x] + in[z][y][x + 1]);
}
