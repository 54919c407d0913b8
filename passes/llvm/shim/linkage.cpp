// Symbols that say something to other objects, through the linker.
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

extern "C" {

void ompforge_link_like(Function *Companion, Function *F) {
  Companion->setLinkage(GlobalValue::WeakAnyLinkage);
  Companion->setComdat(F->getComdat());
  Companion->setVisibility(GlobalValue::HiddenVisibility);
  for (const char *Key : {"target-cpu", "target-features", "branch-target-enforcement"})
    if (F->hasFnAttribute(Key))
      Companion->addFnAttr(F->getFnAttribute(Key));
}

Constant *ompforge_own_address(Function *F) {
  return GlobalAlias::create(GlobalValue::PrivateLinkage, F->getName() + ".own", F);
}

bool ompforge_is_dso_local(Function *F) { return F->isDSOLocal(); }

bool ompforge_shares_comdat(Function *F) { return F->hasComdat() && F->getComdat()->getName() != F->getName(); }

void ompforge_add_constructor(Function *F, int Priority) { appendToGlobalCtors(*F->getParent(), F, Priority); }
}
