//! The instructions that differ between vendors.

use crate::Target;
use ompforge_abi::Vendor;
use ompforge_llvm::{AtomicOrdering, Builder, CAPABILITIES, Op, Value};

/// The threads among which an operation is ordered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Block,
    Device,
}

/// Where code object version 5 keeps launch sizes among the implicit kernel arguments.
const AMD_BLOCK_COUNT_OFFSET: u64 = 0;
const AMD_BLOCK_SIZE_OFFSET: u64 = 12;

impl Target {
    fn call(self, b: &Builder, nvidia: &str, amd: &str) -> Value {
        b.intrinsic(if self.vendor == Vendor::Nvidia { nvidia } else { amd }, &[], &[])
    }

    pub fn thread_id(self, b: &Builder) -> Value {
        self.call(b, "llvm.nvvm.read.ptx.sreg.tid.x", "llvm.amdgcn.workitem.id.x")
    }

    pub fn block_id(self, b: &Builder) -> Value {
        self.call(b, "llvm.nvvm.read.ptx.sreg.ctaid.x", "llvm.amdgcn.workgroup.id.x")
    }

    pub fn block_size(self, b: &Builder) -> Value {
        self.launch_size(b, "llvm.nvvm.read.ptx.sreg.ntid.x", AMD_BLOCK_SIZE_OFFSET, 16)
    }

    pub fn block_count(self, b: &Builder) -> Value {
        self.launch_size(b, "llvm.nvvm.read.ptx.sreg.nctaid.x", AMD_BLOCK_COUNT_OFFSET, 32)
    }

    /// How many the card has, if the device can tell.
    pub fn processors(self, b: &Builder) -> Option<Value> {
        (self.vendor == Vendor::Nvidia).then(|| b.intrinsic("llvm.nvvm.read.ptx.sreg.nsmid", &[], &[]))
    }

    /// How many blocks of this launch run at once with so many `threads` on each processor, if the device can tell.
    pub fn resident_blocks(self, b: &Builder, threads: u32) -> Option<Value> {
        let processors = self.processors(b)?;
        // LLVM would narrow a division of these small numbers to 16 bits, for which ptxas calls a routine.
        let on_each = b.udiv(b.mul(processors, b.i32(threads)), b.mul(processors, self.block_size(b)));
        Some(b.mul(processors, on_each))
    }

    fn launch_size(self, b: &Builder, register: &str, offset: u64, bits: u32) -> Value {
        let source = self.call(b, register, "llvm.amdgcn.implicitarg.ptr");
        match self.vendor {
            Vendor::Nvidia => source,
            Vendor::Amd => b.narrow(b.load(b.module().int(bits), b.offset(source, b.i64(offset)))),
        }
    }

    /// Every live thread of the block must reach this very barrier.
    pub fn block_barrier(self, b: &Builder) {
        match self.vendor {
            Vendor::Nvidia if CAPABILITIES.has_unnumbered_barrier => {
                _ = b.intrinsic("llvm.nvvm.barrier0", &[], &[])
            }
            Vendor::Nvidia => _ = b.intrinsic("llvm.nvvm.barrier.cta.sync.aligned.all", &[], &[b.i32(0)]),
            Vendor::Amd => amd_barrier(b, "llvm.amdgcn.s.barrier", "workgroup"),
        }
    }

    /// Every thread of a full warp must reach this barrier.
    pub fn warp_barrier(self, b: &Builder) {
        match self.vendor {
            Vendor::Nvidia => _ = b.intrinsic("llvm.nvvm.bar.warp.sync", &[], &[b.i32(u32::MAX)]),
            Vendor::Amd => amd_barrier(b, "llvm.amdgcn.wave.barrier", "wavefront"),
        }
    }

    /// The `word` of the thread `distance` lanes above `lane`, among a warp's first `lanes` threads,
    /// which must all take part. A source beyond them gives garbage.
    pub fn shuffle_down(self, b: &Builder, word: Value, lane: Value, distance: Value, lanes: Value) -> Value {
        match self.vendor {
            Vendor::Nvidia => {
                let members = b.lshr(b.i32(u32::MAX), b.sub(b.i32(32), lanes));
                b.intrinsic("llvm.nvvm.shfl.sync.down.i32", &[], &[members, word, distance, b.i32(31)])
            }
            Vendor::Amd => {
                let source = b.and(b.add(lane, distance), b.i32(self.warp_size - 1));
                b.intrinsic("llvm.amdgcn.ds.bpermute", &[], &[b.shl(source, b.i32(2)), word])
            }
        }
    }

    /// Whether a full warp is running this together, with the same 32-bit `key` in every lane.
    pub fn whole_warp_agrees(self, b: &Builder, key: Value) -> Value {
        match self.vendor {
            Vendor::Nvidia => {
                let all = b.i32(u32::MAX);
                let together = b.eq(b.intrinsic("llvm.nvvm.activemask", &[], &[]), all);
                let compare = |b: &Builder| {
                    let first =
                        b.intrinsic("llvm.nvvm.shfl.sync.idx.i32", &[], &[all, key, b.i32(0), b.i32(31)]);
                    [b.intrinsic("llvm.nvvm.vote.all.sync", &[], &[all, b.eq(first, key)])]
                };
                b.if_else(together, compare, |b| [b.bool(false)])[0]
            }
            Vendor::Amd => {
                let mask = b.module().int(self.warp_size);
                let first = b.intrinsic("llvm.amdgcn.readfirstlane", &[key.ty()], &[key]);
                b.eq(b.intrinsic("llvm.amdgcn.ballot", &[mask], &[b.eq(first, key)]), mask.constant(u64::MAX))
            }
        }
    }

    /// Orders this thread's memory accesses, as seen by the threads in `scope`.
    pub fn fence(self, b: &Builder, scope: Scope) {
        match (self.vendor, scope) {
            (Vendor::Nvidia, Scope::Block) => _ = b.intrinsic("llvm.nvvm.membar.cta", &[], &[]),
            (Vendor::Nvidia, Scope::Device) => _ = b.intrinsic("llvm.nvvm.membar.gl", &[], &[]),
            (Vendor::Amd, _) => b.fence(AtomicOrdering::AcquireRelease, self.scope(scope)),
        }
    }

    /// Whether adding `value` atomically gives what a plain addition would. `None` if it always does.
    ///
    /// NVIDIA flushes subnormal `float`s, going in and coming out. From 2^-100 up, a value absorbs any
    /// subnormal, and cancels to none.
    pub fn atomic_sum_is_exact(self, b: &Builder, value: Value) -> Option<Value> {
        const SMALLEST_SAFE: u32 = (127 - 100) << 23;
        (self.vendor == Vendor::Nvidia && value.ty().is_single()).then(|| {
            let magnitude = b.and(b.convert(value, b.module().int(32)), b.i32(i32::MAX as u32));
            b.ule(b.i32(SMALLEST_SAFE), magnitude)
        })
    }

    /// LLVM's name for a scope.
    pub fn scope(self, scope: Scope) -> &'static str {
        match (self.vendor, scope) {
            (Vendor::Nvidia, Scope::Block) => "block",
            (Vendor::Nvidia, Scope::Device) => "device",
            (Vendor::Amd, Scope::Block) => "workgroup",
            (Vendor::Amd, Scope::Device) => "agent",
        }
    }

    /// Stops the kernel. Only NVIDIA can print the message without a device C library.
    pub fn stop(self, b: &Builder, message: &str) {
        if self.vendor == Vendor::Nvidia {
            let (module, pointer) = (b.module(), b.module().pointer(0));
            let text = module.add_global("stop.message", module.string(&message.replace('%', "%%")), 1);
            text.set_read_only();
            let print = module.declare("vprintf", module.int(32).function(&[pointer, pointer]), &[]);
            b.call(print, &[b.cast(Op::AddrSpaceCast, text.value(), pointer), pointer.zero()]);
        }
        b.intrinsic("llvm.trap", &[], &[]);
    }
}

fn amd_barrier(b: &Builder, barrier: &str, scope: &str) {
    b.fence(AtomicOrdering::Release, scope);
    b.intrinsic(barrier, &[], &[]);
    b.fence(AtomicOrdering::Acquire, scope);
}
