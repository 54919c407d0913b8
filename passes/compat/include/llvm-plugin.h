// Comes before llvm-plugin's C++, and hides what has changed since LLVM 18.
#pragma once
#if !defined(OMPFORGE_SHIM) && __has_include(<llvm/Config/llvm-config.h>)
#include <llvm/Config/llvm-config.h>

// Three kinds of callback also get the phase of LTO.
#if LLVM_VERSION_MAJOR >= 20
#include <llvm/Passes/PassBuilder.h>

template <class Callback> auto withoutLtoPhase(Callback Inner) {
  return [Inner](llvm::ModulePassManager &Passes, llvm::OptimizationLevel Level,
                 llvm::ThinOrFullLTOPhase) { Inner(Passes, Level); };
}
#define registerOptimizerEarlyEPCallback(...) registerOptimizerEarlyEPCallback(withoutLtoPhase(__VA_ARGS__))
#define registerOptimizerLastEPCallback(...) registerOptimizerLastEPCallback(withoutLtoPhase(__VA_ARGS__))
#define registerPipelineEarlySimplificationEPCallback(...)                                                   \
  registerPipelineEarlySimplificationEPCallback(withoutLtoPhase(__VA_ARGS__))
#endif

// A level is a plain number, and none is for size.
#if LLVM_VERSION_MAJOR >= 23
namespace llvm {
struct LevelWithMethods {
  OptimizationLevel Level;

  LevelWithMethods(OptimizationLevel Level) : Level(Level) {}
  unsigned getSpeedupLevel() const { return static_cast<unsigned>(Level); }
  unsigned getSizeLevel() const { return 0; }
};
} // namespace llvm
#define OptimizationLevel LevelWithMethods
#endif

#endif
