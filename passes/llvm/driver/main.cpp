// ompforge-driver-N: runs the plugin on bitcode, for a clang that cannot load it. `ompforge cc` calls it.
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/ToolOutputFile.h>
#include <llvm/Target/TargetMachine.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

enum class Part { Start, End, Whole, BeforeLto };

static cl::opt<std::string> Input(cl::Positional, cl::Required, cl::desc("BITCODE"));
static cl::opt<std::string> Output("o", cl::Required);
static cl::opt<std::string> PluginFile("ompforge-plugin", cl::Required);
static cl::opt<Part> Wanted("ompforge-part", cl::Required,
                            cl::values(clEnumValN(Part::Start, "start", "The passes at the start of the pipeline"),
                                       clEnumValN(Part::End, "end", "Those at its end"),
                                       clEnumValN(Part::Whole, "whole", "LLVM's whole pipeline"),
                                       clEnumValN(Part::BeforeLto, "before-lto", "The one for link-time optimization")));
static cl::opt<unsigned> Speed("ompforge-level");
static cl::opt<std::string> Processor("ompforge-cpu");
static cl::list<std::string> Features("ompforge-feature");
static cl::opt<bool> Unrolls("ompforge-unroll"), Vectorizes("ompforge-vectorize-loops"), Packs("ompforge-vectorize-slp");

static ExitOnError Check("ompforge: error: ");

static std::unique_ptr<TargetMachine> machineFor(Module &M) {
  std::string Complaint;
  const Target *Found = TargetRegistry::lookupTarget(M.getTargetTriple(), Complaint);
  if (!Found)
    Check(createStringError(Complaint));
  return std::unique_ptr<TargetMachine>(Found->createTargetMachine(
      M.getTargetTriple(), Processor, join(Features, ","), {}, Reloc::PIC_, std::nullopt, *CodeGenOpt::getLevel(Speed)));
}

static ModulePassManager pipeline(PassBuilder &Builder) {
  const OptimizationLevel Levels[] = {OptimizationLevel::O0, OptimizationLevel::O1, OptimizationLevel::O2,
                                      OptimizationLevel::O3};
  ModulePassManager Passes;
  switch (Wanted) {
  case Part::Start:
    Builder.invokePipelineStartEPCallbacks(Passes, Levels[Speed]);
    return Passes;
  case Part::End:
#if LLVM_VERSION_MAJOR >= 20
    Builder.invokeOptimizerLastEPCallbacks(Passes, Levels[Speed], ThinOrFullLTOPhase::None);
#else
    Builder.invokeOptimizerLastEPCallbacks(Passes, Levels[Speed]);
#endif
    return Passes;
  case Part::Whole:
    return Builder.buildPerModuleDefaultPipeline(Levels[Speed]);
  case Part::BeforeLto:
    return Builder.buildLTOPreLinkDefaultPipeline(Levels[Speed]);
  }
  llvm_unreachable("a part");
}

int main(int Count, char **Words) {
  InitLLVM Started(Count, Words);
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  cl::ParseCommandLineOptions(Count, Words);
  if (Speed > 3)
    Check(createStringError("the level is at most 3"));

  LLVMContext Context;
  SMDiagnostic Complaint;
  std::unique_ptr<Module> M = parseIRFile(Input, Complaint, Context);
  if (!M)
    Check(createStringError("cannot read clang's bitcode: " + Complaint.getMessage() +
                            "; a reduction of run-time length needs a clang that can load the plugin"));
  std::unique_ptr<TargetMachine> Machine = machineFor(*M);

  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassInstrumentationCallbacks Callbacks;
  StandardInstrumentations Standard(Context, /*DebugLogging=*/false);
  Standard.registerCallbacks(Callbacks, &Modules);
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = Tuning.LoopInterleaving = Unrolls;
  Tuning.LoopVectorization = Vectorizes;
  Tuning.SLPVectorization = Packs;
  PassBuilder Builder(Machine.get(), Tuning, std::nullopt, &Callbacks);
  Check(PassPlugin::Load(PluginFile)).registerPassBuilderCallbacks(Builder);
  Builder.registerLoopAnalyses(Loops);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerModuleAnalyses(Modules);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  pipeline(Builder).run(*M, Modules);
  if (Context.getDiagHandlerPtr()->HasErrors)
    return 1;

  std::error_code Failure;
  ToolOutputFile File(Output, Failure, sys::fs::OF_None);
  Check(errorCodeToError(Failure));
  WriteBitcodeToFile(*M, File.os(), /*ShouldPreserveUseListOrder=*/true);
  File.keep();
}
