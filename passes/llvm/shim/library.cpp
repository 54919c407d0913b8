// Links a library of plain C into a module for any target.
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

static void retarget(Function &F, const Triple &Target) {
  F.addFnAttr("target-cpu", Target.isRISCV() ? "generic-rv64" : "generic");
  F.addFnAttr("target-features", Target.isRISCV() ? "+m,+a,+f,+d" : "");
  F.removeFnAttr("tune-cpu");
  if (Target.isAArch64())
    F.addFnAttr("branch-target-enforcement");
}

extern "C" bool ompforge_link_library(Module *M, const char *Bitcode, size_t Bytes, const char *Prefix) {
  MemoryBufferRef Buffer({Bitcode, Bytes}, Prefix);
  std::unique_ptr<Module> Library = cantFail(parseBitcodeFile(Buffer, M->getContext()));
  // One object's copy serves the whole program, so it may not take that object's -march.
  Triple Target(M->getTargetTriple());
  if (Target.getArch() != Triple(Library->getTargetTriple()).getArch())
    for (Function &F : *Library)
      retarget(F, Target);
  Library->setTargetTriple(M->getTargetTriple());
  Library->setDataLayout(M->getDataLayout());
  while (!Library->named_metadata_empty())
    Library->eraseNamedMetadata(&*Library->named_metadata_begin());
  for (GlobalObject &G : Library->global_objects()) {
    if (G.isDeclaration() || G.hasPrivateLinkage())
      continue;
    // What is static merges too, or each object would leave a dead copy of it.
    bool IsShared = !G.hasLocalLinkage() && G.hasDefaultVisibility();
    G.setName(Prefix + G.getName().str());
    G.setLinkage(GlobalValue::LinkOnceODRLinkage);
    G.setVisibility(IsShared ? GlobalValue::DefaultVisibility : GlobalValue::HiddenVisibility);
    G.setComdat(Library->getOrInsertComdat(G.getName()));
    // Inlining would copy it to every launch.
    if (auto *F = dyn_cast<Function>(&G))
      F->addFnAttr(Attribute::NoInline);
  }
  return !Linker::linkModules(*M, std::move(Library));
}
