// Editing global symbols: their metadata, their linkage and the constants that hold their addresses.
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

extern "C" {

Value *ompforge_attachment(GlobalObject *G, const char *Kind) {
  MDNode *Node = G->getMetadata(Kind);
  return Node ? MetadataAsValue::get(G->getContext(), Node) : nullptr;
}

void ompforge_set_attachment(GlobalObject *G, const char *Kind, MDNode *Node) { G->setMetadata(Kind, Node); }

void ompforge_make_declaration(GlobalVariable *G) {
  G->setInitializer(nullptr);
  G->setComdat(nullptr);
  G->setLinkage(GlobalValue::ExternalLinkage);
}

bool ompforge_is_plain_data(Type *T) {
  return T->isSized() && !T->isTargetExtTy() && all_of(T->subtypes(), ompforge_is_plain_data);
}

void ompforge_expand_constant_users(Constant **Constants, size_t Count) {
  convertUsersOfConstantsToInstructions({Constants, Count});
}

void ompforge_erase_alias(GlobalAlias *A) {
  A->replaceAllUsesWith(A->getAliasee());
  A->eraseFromParent();
}

void ompforge_keep_alive(Module *M, GlobalValue **Globals, size_t Count) { appendToCompilerUsed(*M, {Globals, Count}); }

void ompforge_stop_keeping_alive(Module *M, Constant **Globals, size_t Count) {
  SmallPtrSet<Constant *, 8> Gone(Globals, Globals + Count);
  removeFromUsedLists(*M, [&](Constant *C) { return Gone.contains(C); });
}

void ompforge_remove_dead_constants(Constant *C) { C->removeDeadConstantUsers(); }

void ompforge_erase_with_inputs(Instruction *I) { RecursivelyDeleteTriviallyDeadInstructions(I); }

void ompforge_explicit_use(IRBuilder<> *Builder, Function *Nothing, Value *Used) {
  Builder->CreateCall(Nothing, {}, {OperandBundleDef("ExplicitUse", Used)});
}

bool ompforge_offset_in_row(GEPOperator *Step, Module *M, uint64_t RowBytes, uint64_t *Bytes) {
  unsigned Bits = M->getDataLayout().getIndexTypeSizeInBits(Step->getType());
#if LLVM_VERSION_MAJOR >= 20
  SmallMapVector<Value *, APInt, 4> Scaled;
#else
  MapVector<Value *, APInt> Scaled;
#endif
  APInt Offset(Bits, 0);
  bool Known = Step->collectOffset(M->getDataLayout(), Bits, Scaled, Offset) && Offset.isNonNegative();
  *Bytes = Offset.urem(RowBytes);
  return Known && all_of(Scaled, [&](auto &Index) { return Index.second.urem(RowBytes) == 0; });
}

void ompforge_skip_pass(PassInstrumentationCallbacks *Optimizer, const char *Class) {
  if (Optimizer)
    Optimizer->registerShouldRunOptionalPassCallback(
        [Skipped = std::string(Class)](StringRef Pass, Any) { return Pass != Skipped; });
}
}
