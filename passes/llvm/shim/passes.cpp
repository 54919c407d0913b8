// Runs LLVM's own passes from inside one of ours. With no instrumentation, optnone skips nothing.
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace {
// With no target's costs, simplifycfg makes choices that no later pass takes back, such as counting bits for a switch.
TargetIRAnalysis costsFor(const Module &M) {
  static thread_local TargetMachine *Machine;
  if (!Machine || Machine->getTargetTriple() != Triple(M.getTargetTriple())) {
    std::string Complaint;
    const Target *Found = TargetRegistry::lookupTarget(M.getTargetTriple(), Complaint);
    delete Machine;
    Machine = Found ? Found->createTargetMachine(M.getTargetTriple(), "", "", {}, std::nullopt) : nullptr;
  }
  return Machine ? Machine->getTargetIRAnalysis() : TargetIRAnalysis();
}

struct Analyses {
  PassBuilder Builder;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;

  explicit Analyses(const Module &M) {
    Functions.registerPass([&] { return costsFor(M); });
    Builder.registerLoopAnalyses(Loops);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerCGSCCAnalyses(Components);
    Builder.registerModuleAnalyses(Modules);
    Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  }
};
} // namespace

extern "C" {

void ompforge_run_function_passes(Function *F, const char *Pipeline) {
  Analyses Fresh(*F->getParent());
  FunctionPassManager Passes;
  cantFail(Fresh.Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(*F, Fresh.Functions);
}

void ompforge_run_module_passes(Module *M, const char *Pipeline) {
  Analyses Fresh(*M);
  ModulePassManager Passes;
  cantFail(Fresh.Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(*M, Fresh.Modules);
}
}
