// Warp operations, barriers and early exits behave as the hardware's do.
//
// RUN: %sim-run sm_90,gfx90a,gfx1100 %s -O2 | FileCheck %s
// CHECK: warps of 32: 0 wrong
// CHECK: warps of 64: 0 wrong
// CHECK: warps of 32: 0 wrong

#include "Inputs/gpu.h"

#pragma omp begin declare target
SHARED int tile[256];
int wrong;

#define EXPECT(condition) __atomic_fetch_add(&wrong, !(condition), __ATOMIC_RELAXED)

static uint64_t lanes_below(int lane) { return lane == 64 ? ~0ull : (1ull << lane) - 1; }

__attribute__((noinline)) static uint64_t active_lanes(void) { return ACTIVE_LANES(); }

// Lanes part at a branch and join after it, in every iteration and through calls.
static void lockstep(int rounds) {
  for (int round = 0; round < rounds; round++) {
    EXPECT(active_lanes() == lanes_below(WARP_SIZE));
    if (LANE <= round) EXPECT(active_lanes() == lanes_below(round + 1));
  }
  for (int left = LANE; left > 0; left--) EXPECT(active_lanes() == (lanes_below(WARP_SIZE) & ~lanes_below(LANE - left + 1)));
  EXPECT(active_lanes() == lanes_below(WARP_SIZE));
}

static void vendor_operations(int rounds) {
  int lane = LANE;
#if defined(__NVPTX__)
  EXPECT(__nvvm_shfl_sync_down_i32(-1, lane, 3, 31) == (lane < 29 ? lane + 3 : lane));
  EXPECT(__nvvm_shfl_sync_up_i32(-1, lane, 3, 0) == (lane >= 3 ? lane - 3 : lane));
  EXPECT(__nvvm_shfl_sync_bfly_f32(-1, lane, 5, 31) == (lane ^ 5));
  EXPECT(__nvvm_shfl_sync_idx_i32(-1, lane, 2, (32 - 8) << 8 | 31) == lane / 8 * 8 + 2);
  unsigned half = lane < 16 ? 0xffff : 0xffff0000;
  EXPECT(__nvvm_vote_ballot_sync(half, lane % 2) == (0xaaaaaaaa & half));
  EXPECT(__nvvm_vote_all_sync(half, lane < 20) == (lane < 16));
  EXPECT(__nvvm_match_any_sync_i32(-1, lane / 4) == 0xfu << lane / 4 * 4);
  EXPECT(__nvvm_bar0_popc(THREAD < 70) == 70);
  if (THREAD < 64) {
    tile[THREAD] = -THREAD;
    __nvvm_barrier_sync_cnt(3, 64);
    EXPECT(tile[63 - THREAD] == THREAD - 63);
  }
  BARRIER();
#elif defined(__AMDGPU__)
  lockstep(rounds);
  if (lane > 4) EXPECT(__builtin_amdgcn_readfirstlane(lane) == 5);
  EXPECT(__builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0)) == lane);
#endif
}
#pragma omp end declare target

int main(int argc, char **argv) {
  int warp_size = 0, rounds = 4 + argc;
  KERNEL(3, 256, map(warp_size)) {
    if (BLOCK + THREAD == 0) warp_size = WARP_SIZE;
    EXPECT(SHUFFLE(THREAD, (LANE + 1) % WARP_SIZE) == THREAD - LANE + (LANE + 1) % WARP_SIZE);
    vendor_operations(rounds);
    // Whole warps and part of one leave before the barrier.
    if (THREAD < 70) {
      tile[THREAD] = THREAD + BLOCK;
      BARRIER();
      EXPECT(tile[69 - THREAD] == 69 - THREAD + BLOCK);
    }
  }
#pragma omp target update from(wrong)
  printf("warps of %d: %d wrong\n", warp_size, wrong);
}
