// The hook behind -opt-bisect-limit, for one module's context and with the caller's own answers.
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/StandardInstrumentations.h>
#include <llvm/Support/CommandLine.h>

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 21
#define GATE_CONST const
#else
#define GATE_CONST
#endif

namespace {
using Answer = bool (*)(void *State, const char *Pass, const char *Target);

struct Gate : OptPassGate {
  Answer Ask;
  void *State;

  Gate(Answer Ask, void *State) : Ask(Ask), State(State) {}
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef Pass, StringRef Target) GATE_CONST override {
    return Ask(State, Pass.str().c_str(), Target.str().c_str());
  }
};
} // namespace

extern "C" {

PassInstrumentationCallbacks *ompforge_instrumentation(PassBuilder *Builder) {
  return Builder->getPassInstrumentationCallbacks();
}

// The back end asks the context's gate by itself. Both objects must outlive it, so neither is freed.
void ompforge_set_gate(Module *M, PassInstrumentationCallbacks *Optimizer, Answer Ask, void *State) {
  M->getContext().setOptPassGate(*new Gate(Ask, State));
  if (Optimizer)
    (new OptPassGateInstrumentation(M->getContext()))->registerCallbacks(*Optimizer);
}

bool ompforge_has_gate(Module *M) { return &M->getContext().getOptPassGate() != &getGlobalPassGate(); }

bool ompforge_ask_gate(Module *M, const char *Pass, const char *Target) {
  return M->getContext().getOptPassGate().shouldRunPass(Pass, Target);
}

bool ompforge_llvm_flag(const char *Name) {
  cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
  return Option && *static_cast<cl::opt<bool> *>(Option);
}

void ompforge_set_llvm_option(const char *Name, const char *Value) {
  if (cl::Option *Option = cl::getRegisteredOptions().lookup(Name))
    Option->addOccurrence(0, Name, Value);
}
}
