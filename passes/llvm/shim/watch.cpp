// Hooks around one of LLVM's own passes.
#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassInstrumentation.h>

using namespace llvm;

// any_cast compares these by address, so this library must not have copies of its own.
#if LLVM_VERSION_MAJOR < 20
extern template struct llvm::Any::TypeId<const Module *>;
extern template struct llvm::Any::TypeId<const Function *>;
extern template struct llvm::Any::TypeId<const LazyCallGraph::SCC *>;
#endif

extern "C" {

void ompforge_around_module_pass(PassInstrumentationCallbacks *Optimizer, const char *Class,
                                 void (*Before)(const Module *), void (*After)(const Module *)) {
  auto Hook = [Name = std::string(Class)](auto *Call) {
    return [=](StringRef Pass, Any IR, auto &&...) {
      if (Pass == Name)
        Call(any_cast<const Module *>(IR));
    };
  };
  if (Optimizer) {
    Optimizer->registerBeforeNonSkippedPassCallback(Hook(Before));
    Optimizer->registerAfterPassCallback(Hook(After));
  }
}

void ompforge_drop_loop_hints_before(PassInstrumentationCallbacks *Optimizer, const char *Class, const char *Functions,
                                     const char *Hints) {
  auto Drop = [Name = std::string(Class), Functions = std::string(Functions), Hints = std::string(Hints)](StringRef Pass, Any IR) {
    if (Pass != Name || !any_cast<const Function *>(IR)->getName().starts_with(Functions))
      return;
    // A loop's back edges must keep sharing one node.
    DenseMap<MDNode *, MDNode *> Replaced;
    for (BasicBlock &Block : const_cast<Function &>(*any_cast<const Function *>(IR)))
      if (MDNode *Loop = Block.getTerminator()->getMetadata(LLVMContext::MD_loop)) {
        MDNode *&New = Replaced[Loop];
        New = New ? New : makePostTransformationMetadata(Block.getContext(), Loop, {Hints}, {});
        Block.getTerminator()->setMetadata(LLVMContext::MD_loop, New);
      }
  };
  if (Optimizer)
    Optimizer->registerBeforeNonSkippedPassCallback(Drop);
}

void ompforge_skip_call_graph_pass(PassInstrumentationCallbacks *Optimizer, const char *Class,
                                   const char *Attribute) {
  auto Has = [Key = std::string(Attribute)](LazyCallGraph::Node &N) { return N.getFunction().hasFnAttribute(Key); };
  if (Optimizer)
    Optimizer->registerShouldRunOptionalPassCallback([Name = std::string(Class), Has](StringRef Pass, Any IR) {
      return Pass != Name || none_of(*any_cast<const LazyCallGraph::SCC *>(IR), Has);
    });
}
}
