// Fast-math flags, and whether anyone listens to remarks about them.
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

extern "C" {

bool ompforge_drop_fast_math(Instruction *I) {
  if (!isa<FPMathOperator>(I) || !(I->getFastMathFlags().any() || I->hasMetadata(LLVMContext::MD_fpmath)))
    return false;
  I->copyFastMathFlags(FastMathFlags());
  I->setMetadata(LLVMContext::MD_fpmath, nullptr);
  return true;
}

bool ompforge_allows_contraction(Instruction *I) { return isa<FPMathOperator>(I) && I->hasAllowContract(); }

bool ompforge_wants_analysis_remarks(Function *F) {
  LLVMContext &C = F->getContext();
  return C.getLLVMRemarkStreamer() || C.getDiagHandlerPtr()->isAnalysisRemarkEnabled("ompforge");
}
}
