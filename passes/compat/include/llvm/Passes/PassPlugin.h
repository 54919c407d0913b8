// Found only when LLVM has no header of this name.
#pragma once
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

template <class Callback> auto withoutLtoPhase(Callback Inner) {
  return [Inner](llvm::ModulePassManager &Passes, llvm::OptimizationLevel Level,
                 llvm::ThinOrFullLTOPhase) { Inner(Passes, Level); };
}
#define registerOptimizerEarlyEPCallback(...) registerOptimizerEarlyEPCallback(withoutLtoPhase(__VA_ARGS__))
#define registerOptimizerLastEPCallback(...) registerOptimizerLastEPCallback(withoutLtoPhase(__VA_ARGS__))
#define registerPipelineEarlySimplificationEPCallback(...)                                                   \
  registerPipelineEarlySimplificationEPCallback(withoutLtoPhase(__VA_ARGS__))
