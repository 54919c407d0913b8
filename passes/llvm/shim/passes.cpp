// Runs LLVM's own passes from inside one of ours. With no instrumentation, optnone skips nothing.
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

using namespace llvm;

namespace {
struct Analyses {
  PassBuilder Builder;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;

  Analyses() {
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
  Analyses Fresh;
  FunctionPassManager Passes;
  cantFail(Fresh.Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(*F, Fresh.Functions);
}

void ompforge_run_module_passes(Module *M, const char *Pipeline) {
  Analyses Fresh;
  ModulePassManager Passes;
  cantFail(Fresh.Builder.parsePassPipeline(Passes, Pipeline));
  Passes.run(*M, Fresh.Modules);
}
}
