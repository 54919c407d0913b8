// A pass that is wrong on purpose: wherever it finds a product with 7001, it makes that 7002.
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

struct Miscompile : PassInfoMixin<Miscompile> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    for (Instruction &I : instructions(F))
      if (I.getOpcode() == Instruction::Mul)
        I.replaceUsesOfWith(ConstantInt::get(I.getType(), 7001), ConstantInt::get(I.getType(), 7002));
    return PreservedAnalyses::none();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "miscompile", "1", [](PassBuilder &Builder) {
            Builder.registerVectorizerStartEPCallback(
                [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(Miscompile()); });
          }};
}
