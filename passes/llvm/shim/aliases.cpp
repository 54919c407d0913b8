// LLVM's alias analysis, and the copying of blocks that keeps its scopes right.
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/MemoryLocation.h>
#include <llvm/Analysis/ScopedNoAliasAA.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

extern "C" {

FunctionAnalysisManager *ompforge_aliases() {
  auto *Analyses = new FunctionAnalysisManager;
  // The default set would ask for the analyses of a whole module.
  AAManager Aliases;
  Aliases.registerFunctionAnalysis<BasicAA>();
  Aliases.registerFunctionAnalysis<ScopedNoAliasAA>();
  Aliases.registerFunctionAnalysis<TypeBasedAA>();
  Analyses->registerPass([&] { return std::move(Aliases); });
  PassBuilder().registerFunctionAnalyses(*Analyses);
  return Analyses;
}

void ompforge_aliases_free(FunctionAnalysisManager *Analyses) { delete Analyses; }

bool ompforge_may_change(FunctionAnalysisManager *Analyses, StoreInst *Store, LoadInst *Load) {
  AAResults &Results = Analyses->getResult<AAManager>(*Load->getFunction());
  // The other queries are inline, and would bind the library to one version's tables as it loads.
  return Results.alias(MemoryLocation::get(Store), MemoryLocation::get(Load)) != AliasResult::NoAlias;
}

void ompforge_separate(Instruction **Accesses, const size_t *Groups, size_t Count, size_t GroupCount) {
  LLVMContext &C = Accesses[0]->getContext();
  MDBuilder Builder(C);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain();
  SmallVector<Metadata *> Scopes;
  while (Scopes.size() < GroupCount)
    Scopes.push_back(Builder.createAnonymousAliasScope(Domain));
  for (auto [Access, Group] : zip(ArrayRef(Accesses, Count), ArrayRef(Groups, Count))) {
    SmallVector<Metadata *> Others(Scopes);
    Others.erase(Others.begin() + Group);
    auto Add = [&, I = Access](unsigned Kind, ArrayRef<Metadata *> More) {
      I->setMetadata(Kind, MDNode::concatenate(I->getMetadata(Kind), MDNode::get(C, More)));
    };
    Add(LLVMContext::MD_alias_scope, Scopes[Group]);
    Add(LLVMContext::MD_noalias, Others);
  }
}

void ompforge_copy_blocks(BasicBlock **Blocks, BasicBlock **Copies, size_t Count) {
  ValueToValueMapTy Map;
  for (size_t Index = 0; Index < Count; Index++) {
    Map[Blocks[Index]] = Copies[Index] = CloneBasicBlock(Blocks[Index], Map);
    Copies[Index]->insertInto(Blocks[0]->getParent(), Blocks[0]);
  }
  remapInstructionsInBlocks(SmallVector<BasicBlock *>(Copies, Copies + Count), Map);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone({Blocks, Count}, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, {Copies, Count}, Blocks[0]->getContext(), "");
}
}
