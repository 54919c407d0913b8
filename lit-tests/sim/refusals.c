// What the simulator cannot run is refused by name, and no program is written.
//
// DEFINE: %{refused} = not %ompforge sim clang -fopenmp -O1 %s -o %t
// RUN: rm -f %t
// RUN: %{refused} --offload-arch=sm_90 -DINTRINSIC 2>&1 | FileCheck %s --check-prefix=INTRINSIC
// RUN: %{refused} --offload-arch=sm_90 -DASSEMBLY 2>&1 | FileCheck %s --check-prefix=ASSEMBLY
// RUN: %{refused} --offload-arch=sm_90 -DUNDEFINED 2>&1 | FileCheck %s --check-prefix=UNDEFINED
//
// RUN: %{refused} --offload-arch=sm_90 -DSYNTAX 2>&1 | FileCheck %s --check-prefix=SYNTAX
// RUN: %{refused} --offload-arch=sm_90 missing.c 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: no such file or directory: 'missing.c'
// RUN: %{refused} 2>&1 | FileCheck %s --check-prefix=NO-GPU
// NO-GPU: error: the command names no GPU
// RUN: %{refused} --offload-arch=sm_90,gfx90a 2>&1 | FileCheck %s --check-prefix=TWO-GPUS
// TWO-GPUS: error: the simulator runs one GPU architecture at a time
//
// RUN: %stock-cc --offload-arch=sm_90 -O1 -c %s -o %t.o
// RUN: not %ompforge sim clang -fopenmp --offload-arch=sm_90 %t.o -o %t 2>&1 | FileCheck %s --check-prefix=CUBIN
// CUBIN: error: {{.*}}compile it with `ompforge sim` too
// RUN: not ls %t

int puts(const char *);

int main(void) {
  int value = 0;
#pragma omp target map(value)
  {
#if defined(__NVPTX__) && defined(INTRINSIC)
    // INTRINSIC: refusals.c:[[@LINE+1]]: the simulator does not support the intrinsic llvm.nvvm.read.ptx.sreg.pm0
    value = __nvvm_read_ptx_sreg_pm0();
#elif defined(__NVPTX__) && defined(ASSEMBLY)
    // ASSEMBLY: refusals.c:[[@LINE+1]]: the simulator does not support the inline assembly "brkpt;"
    __asm__ volatile("brkpt;");
#elif defined(UNDEFINED)
    // UNDEFINED: error: undefined symbol in device code: puts
    value = puts("only the host has this");
#elif defined(SYNTAX)
    value = ; // SYNTAX: refusals.c:[[@LINE]]:{{.*}} error: expected expression
#endif
  }
  return value;
}
