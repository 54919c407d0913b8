// Atomic updates that write only if a condition holds.
#include <llvm/IR/IRBuilder.h>

using namespace llvm;

// When the update would leave the old value as it is.
static std::optional<CmpInst::Predicate> staysIf(AtomicRMWInst *Update) {
  switch (Update->getOperation()) {
  case AtomicRMWInst::FMax: return CmpInst::FCMP_OGE;
  case AtomicRMWInst::FMin: return CmpInst::FCMP_OLE;
  case AtomicRMWInst::Max: return CmpInst::ICMP_SGE;
  case AtomicRMWInst::Min: return CmpInst::ICMP_SLE;
  case AtomicRMWInst::UMax: return CmpInst::ICMP_UGE;
  case AtomicRMWInst::UMin: return CmpInst::ICMP_ULE;
  default: return std::nullopt;
  }
}

extern "C" {

bool ompforge_is_relaxed_conditional(Instruction *I) {
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(I))
    return !Swap->isVolatile() && Swap->getMergedOrdering() == AtomicOrdering::Monotonic;
  auto *Update = dyn_cast<AtomicRMWInst>(I);
  return Update && !Update->isVolatile() && Update->getOrdering() == AtomicOrdering::Monotonic && staysIf(Update);
}

void ompforge_read_first(IRBuilder<> *Builder, Instruction *I, Value **Stays, Value **Result) {
  auto *Swap = dyn_cast<AtomicCmpXchgInst>(I);
  auto *Update = dyn_cast<AtomicRMWInst>(I);
  Value *Operand = I->getOperand(1);
  LoadInst *Old = Builder->CreateAlignedLoad(Operand->getType(), I->getOperand(0), Swap ? Swap->getAlign() : Update->getAlign());
  Old->setAtomic(AtomicOrdering::Monotonic, *getAtomicSyncScopeID(I));
  *Stays = Builder->CreateCmp(Swap ? CmpInst::ICMP_NE : *staysIf(Update), Old, Operand);
  *Result = Old;
  if (Swap)
    *Result = Builder->CreateInsertValue(Constant::getNullValue(I->getType()), Old, 0);
}

uint64_t ompforge_dereferenceable_bytes(Argument *A) { return A->getDereferenceableBytes(); }
}
