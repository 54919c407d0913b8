// Source positions that a front end has misplaced.
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

// A function without debug information may hold no position. In any other, a call without one gets the last one.
extern "C" bool ompforge_repair_locations(Function *F) {
  bool Changed = false;
  DebugLoc Last;
  for (Instruction &I : instructions(F)) {
    DebugLoc Right = !F->getSubprogram() ? DebugLoc() : !I.getDebugLoc() && isa<CallInst>(I) ? Last : I.getDebugLoc();
    Changed |= Right != I.getDebugLoc();
    I.setDebugLoc(Right);
    Last = Right ? Right : Last;
  }
  return Changed;
}
