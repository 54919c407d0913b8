// LLVM utilities that its C interface lacks. Nothing here makes a decision.
#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueMap.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CallPromotionUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

extern "C" {

Function *ompforge_clone_function(Function *F) {
  ValueToValueMapTy Map;
  Function *Copy = CloneFunction(F, Map);
  Copy->setComdat(nullptr);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  return Copy;
}

void ompforge_adopt_body(Function *F, Function *Donor) {
  auto Linkage = F->getLinkage();
  F->deleteBody();
  F->setLinkage(Linkage);
  F->splice(F->end(), Donor);
  for (auto [Old, New] : zip(Donor->args(), F->args()))
    Old.replaceAllUsesWith(&New);
  F->copyMetadata(Donor, 0);
  Donor->eraseFromParent();
}

static Function *blank_like(Function *F) {
  return Function::Create(F->getFunctionType(), F->getLinkage(), F->getAddressSpace());
}

// An entry follows its function when that is renewed. The map is never destroyed, since its context may go first.
static SmallVector<Function *, 2> &spares_of(Function *F) {
  static thread_local auto *Spares = new ValueMap<Function *, SmallVector<Function *, 2>>;
  return (*Spares)[F];
}

void ompforge_reserve_renewal(Function *F) { spares_of(F).push_back(blank_like(F)); }

// The old object stays allocated, so that no later function gets its address.
void ompforge_renew(Function *F) {
  Function *New = spares_of(F).empty() ? blank_like(F) : spares_of(F).pop_back_val();
  New->setLinkage(F->getLinkage());
  F->getParent()->getFunctionList().insert(F->getIterator(), New);
  New->copyAttributesFrom(F);
  New->setComdat(F->getComdat());
  New->takeName(F);
  New->splice(New->end(), F);
  for (auto [Old, Fresh] : zip(F->args(), New->args())) {
    Fresh.takeName(&Old);
    Old.replaceAllUsesWith(&Fresh);
  }
  New->copyMetadata(F, 0);
  F->replaceAllUsesWith(New);
  F->deleteBody();
  F->setComdat(nullptr);
  F->removeFromParent();
}

bool ompforge_inline(CallBase *Call) {
  InlineFunctionInfo Info;
  return InlineFunction(*Call, Info).isSuccess();
}

bool ompforge_inline_is_viable(Function *F) { return isInlineViable(*F).isSuccess(); }

bool ompforge_is_interposable(GlobalValue *G) { return G->isInterposable(); }

// The verifier's complaints, for LLVMDisposeMessage. Null if it has none.
char *ompforge_verify_function(Function *F) {
  std::string Text;
  raw_string_ostream Out(Text);
  return verifyFunction(*F, &Out) ? strdup(Text.c_str()) : nullptr;
}

void ompforge_remove_unreachable_blocks(Function *F) { removeUnreachableBlocks(*F); }

// The extracted function takes one structure, or nothing. Null if the blocks cannot be extracted.
Function *ompforge_extract_blocks(BasicBlock **Blocks, size_t Count) {
  CodeExtractorAnalysisCache Cache(*Blocks[0]->getParent());
  return CodeExtractor({Blocks, Count}, nullptr, /*AggregateArgs=*/true, nullptr, nullptr, nullptr,
                       /*AllowVarArgs=*/false, /*AllowAlloca=*/true, nullptr,
#if LLVM_VERSION_MAJOR >= 23
                       /*DeallocationBlocks=*/{},
#endif
                       "region", /*ArgsInZeroAddressSpace=*/true)
      .extractCodeRegion(Cache);
}

bool ompforge_can_call_directly(CallBase *Call, Function *Target) { return isLegalToPromote(*Call, Target); }

void ompforge_call_directly_if_equal(CallBase *Call, Function *Target) { promoteCallWithIfThenElse(*Call, Target); }

void ompforge_call_directly(CallBase *Call, Function *Target) { promoteCall(*Call, Target); }

void ompforge_retarget_call(CallBase *Call, Function *Target) {
  Call->setCalledFunction(Target);
  Call->setAttributes({});
}

BasicBlock *ompforge_split_before(Instruction *I) { return I->getParent()->splitBasicBlock(I); }

BasicBlock *ompforge_split_edge(BasicBlock *From, BasicBlock *To) { return SplitEdge(From, To); }

BasicBlock *ompforge_split_edges(BasicBlock *From, BasicBlock *To) { return SplitBlockPredecessors(To, From, ""); }

void ompforge_remove_predecessor(BasicBlock *Block, BasicBlock *Gone) { Block->removePredecessor(Gone, true); }

void ompforge_move_before(Instruction *I, Instruction *Next) {
  I->moveBefore(*Next->getParent(), Next->getIterator());
}

// A call needs a location wherever the function has debug information.
void ompforge_position_builder(IRBuilder<> *Builder, Instruction *Next) {
  Builder->SetInsertPoint(Next);
  if (DISubprogram *Scope = Next->getFunction()->getSubprogram(); Scope && !Next->getDebugLoc())
    Builder->SetCurrentDebugLocation(DILocation::get(Next->getContext(), 0, 0, Scope));
}

void ompforge_set_sync_scope(Instruction *I, const char *Scope) {
  TypeSwitch<Instruction *>(I).Case<LoadInst, FenceInst, AtomicRMWInst, AtomicCmpXchgInst>(
      [&](auto *Atomic) { Atomic->setSyncScopeID(I->getContext().getOrInsertSyncScopeID(Scope)); });
}

void ompforge_drop_poison_flags(Instruction *I) { I->dropPoisonGeneratingFlags(); }

void ompforge_set_loop_hint(Instruction *Latch, const char *Name, unsigned Number) {
  LLVMContext &C = Latch->getContext();
  MDNode *Hint = MDNode::get(
      C, {MDString::get(C, Name), ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(C), Number))});
  MDNode *Loop = MDNode::getDistinct(C, {nullptr, Hint});
  Loop->replaceOperandWith(0, Loop);
  Latch->setMetadata(LLVMContext::MD_loop, Loop);
}

int ompforge_loop_flag(Instruction *Latch, const char *Name) {
  MDNode *Hint = findOptionMDForLoopID(Latch->getMetadata(LLVMContext::MD_loop), Name);
  auto *Flag = Hint && Hint->getNumOperands() == 2 ? mdconst::dyn_extract<ConstantInt>(Hint->getOperand(1)) : nullptr;
  return Flag ? !Flag->isZero() : Hint ? 1 : -1;
}

bool ompforge_may_read(Instruction *I) { return I->mayReadFromMemory(); }

bool ompforge_may_write(Instruction *I) { return I->mayWriteToMemory(); }

bool ompforge_is_speculatable(Instruction *I) { return isSafeToSpeculativelyExecute(I); }

bool ompforge_is_ordered(Instruction *I) { return I->isAtomic() || I->isVolatile(); }

const Value *ompforge_underlying_object(Value *Pointer) { return getUnderlyingObject(Pointer, 0); }

Value *ompforge_strip_offset(Value *Pointer, Module *M, int64_t *Bytes) {
  const DataLayout &Layout = M->getDataLayout();
  for (*Bytes = 0;;) {
    if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(Pointer)) {
      Pointer = Cast->getPointerOperand();
      continue;
    }
    auto *Step = dyn_cast<GEPOperator>(Pointer);
    APInt Offset(Layout.getIndexTypeSizeInBits(Pointer->getType()), 0);
    if (!Step || !Step->accumulateConstantOffset(Layout, Offset))
      return Pointer;
    *Bytes += Offset.getSExtValue();
    Pointer = Step->getPointerOperand();
  }
}

Value *ompforge_step_bytes(IRBuilder<> *Builder, Module *M, User *Step) {
  return emitGEPOffset(Builder, M->getDataLayout(), Step, /*NoAssumptions=*/true);
}

Constant *ompforge_fold(Constant *C, Module *M) { return ConstantFoldConstant(C, M->getDataLayout()); }

DominatorTree *ompforge_dominators(Function *F) { return new DominatorTree(*F); }

void ompforge_dominators_free(DominatorTree *Tree) { delete Tree; }

bool ompforge_block_dominates(DominatorTree *Tree, BasicBlock *A, BasicBlock *B) { return Tree->dominates(A, B); }

BasicBlock *ompforge_dominator_parent(DominatorTree *Tree, BasicBlock *Block) {
  DomTreeNode *Node = Tree->getNode(Block);
  return Node && Node->getIDom() ? Node->getIDom()->getBlock() : nullptr;
}

bool ompforge_value_dominates(DominatorTree *Tree, Value *A, Instruction *B) { return Tree->dominates(A, B); }

// A source position that outlives the instruction. `At` is an instruction or a function.
const DILocation *ompforge_location(Value *At) {
  auto *I = dyn_cast<Instruction>(At);
  if (I && I->getDebugLoc() && I->getDebugLoc().getLine())
    return I->getDebugLoc().get();
  DISubprogram *Scope = (I ? I->getFunction() : cast<Function>(At))->getSubprogram();
  return Scope ? DILocation::get(At->getContext(), Scope->getLine(), 1, Scope) : nullptr;
}

enum class Diagnostic : unsigned { Made, Missed, Analysis, Error, Warning };

void ompforge_diagnose(Function *F, const DILocation *At, Diagnostic Kind, const char *Id, const char *Text) {
  DiagnosticLocation Place{DebugLoc(At)};
  auto Remark = [&](auto &&Remark) { F->getContext().diagnose(Remark << Text); };
  switch (Kind) {
  case Diagnostic::Made:
    return Remark(OptimizationRemark("ompforge", Id, Place, &F->front()));
  case Diagnostic::Missed:
    return Remark(OptimizationRemarkMissed("ompforge", Id, Place, &F->front()));
  case Diagnostic::Analysis:
    return Remark(OptimizationRemarkAnalysis("ompforge", Id, Place, &F->front()));
  case Diagnostic::Error:
    return F->getContext().diagnose(DiagnosticInfoUnsupported(*F, Text, Place));
  case Diagnostic::Warning:
    return F->getContext().diagnose(DiagnosticInfoUnsupported(*F, Text, Place, DS_Warning));
  }
}

void ompforge_module_error(Module *M, const char *Text) { M->getContext().emitError(Text); }
}
