// GPU primitives for both vendors, for `ompx_bare` kernels. The host's versions only have to capture
// the same variables.
#pragma once
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PRAGMA(text) _Pragma(#text)
#define KERNEL(blocks, threads, ...) \
  PRAGMA(omp target teams ompx_bare num_teams(blocks) thread_limit(threads) __VA_ARGS__)

#if defined(__NVPTX__)
#define SHARED __attribute__((address_space(3), loader_uninitialized, visibility("hidden")))
#define THREAD __nvvm_read_ptx_sreg_tid_x()
#define BLOCK __nvvm_read_ptx_sreg_ctaid_x()
#define WARP_SIZE 32
#define BARRIER() __syncthreads()
#define WARP_BARRIER() __nvvm_bar_warp_sync(-1)
#define SHUFFLE(value, lane) __nvvm_shfl_sync_idx_i32(-1, value, lane, 31)
#define ACTIVE_LANES() ((uint64_t)(uint32_t)__nvvm_activemask())
#elif defined(__AMDGPU__)
#define SHARED __attribute__((address_space(3), loader_uninitialized, visibility("hidden")))
#define THREAD __builtin_amdgcn_workitem_id_x()
#define BLOCK __builtin_amdgcn_workgroup_id_x()
#define WARP_SIZE __builtin_amdgcn_wavefrontsize()
#define FENCED(scope, barrier) \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, scope), barrier, __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, scope))
#define BARRIER() FENCED("workgroup", __builtin_amdgcn_s_barrier())
#define WARP_BARRIER() FENCED("wavefront", __builtin_amdgcn_wave_barrier())
#define SHUFFLE(value, lane) __builtin_amdgcn_ds_bpermute((lane) * 4, value)
#define ACTIVE_LANES() __builtin_amdgcn_read_exec()
#else
#define SHARED __attribute__((visibility("hidden")))
#define THREAD 0
#define BLOCK 0
#define WARP_SIZE 1
#define BARRIER()
#define WARP_BARRIER()
#define SHUFFLE(value, lane) ((void)(lane), value)
#define ACTIVE_LANES() 1
#endif

#define LANE (THREAD % WARP_SIZE)
