// Links a library of plain C into a module for any target.
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

extern "C" bool ompforge_link_library(Module *M, const char *Bitcode, size_t Bytes, const char *Prefix) {
  MemoryBufferRef Buffer({Bitcode, Bytes}, Prefix);
  std::unique_ptr<Module> Library = cantFail(parseBitcodeFile(Buffer, M->getContext()));
  Library->setTargetTriple(M->getTargetTriple());
  Library->setDataLayout(M->getDataLayout());
  while (!Library->named_metadata_empty())
    Library->eraseNamedMetadata(&*Library->named_metadata_begin());
  for (Function &F : *Library)
    for (const char *Key : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Key);
  for (GlobalObject &G : Library->global_objects()) {
    if (G.isDeclaration() || G.hasLocalLinkage())
      continue;
    G.setName(Prefix + G.getName().str());
    G.setLinkage(GlobalValue::LinkOnceODRLinkage);
    G.setVisibility(GlobalValue::HiddenVisibility);
    G.setComdat(Library->getOrInsertComdat(G.getName()));
    // Inlining would copy it to every launch.
    if (auto *F = dyn_cast<Function>(&G))
      F->addFnAttr(Attribute::NoInline);
  }
  return !Linker::linkModules(*M, std::move(Library));
}
