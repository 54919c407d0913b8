// Prepares clang's device compile for the passes: it accepts reduction(+ : a[:n]) for NVIDIA, which it rejects for
// want of variable-length arrays, and it tracks source lines, as under -Rpass, so that warnings have them. In the host
// compile it keeps the shape of what `target update` moves.
//
// The same library loads into opt and lld, which have no clang in them. So the build makes this
// file's references weak, and the action registers only where clang is present.
#include "sections.h"
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm/Support/FileSystem.h>

using namespace clang;

extern "C" const char *ompforge_missing_import(const char *Weak);
extern "C" void ompforge_link_clang_hook() {}

namespace {

struct TargetFlags : TargetInfo {
  using TargetInfo::VLASupported;
};

bool hasThesePasses(const CodeGenOptions &Options) {
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&ompforge_link_clang_hook), &Self);
  auto IsSelf = [&](const std::string &Path) { return llvm::sys::fs::equivalent(Path, Self.dli_fname); };
  return llvm::any_of(Options.PassPlugins, IsSelf);
}

struct PrepareCompile : PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    CodeGenOptions &Options = Compiler.getCodeGenOpts();
    const LangOptions &Language = Compiler.getLangOpts();
    // The host's passes run in a later job, on this one's bitcode.
    bool EmitsCode = llvm::is_contained({frontend::EmitBC, frontend::EmitLLVM, frontend::EmitAssembly, frontend::EmitObj},
                                        Compiler.getFrontendOpts().ProgramAction);
    if (!Language.OpenMPIsTargetDevice && !Language.OMPTargetTriples.empty() && EmitsCode && hasThesePasses(Options))
      return std::make_unique<SectionDescriber>();
    // What the flag lets through is invalid until this library's passes have repaired it.
    if (Language.OpenMPIsTargetDevice && !Options.DisableLLVMPasses && hasThesePasses(Options)) {
      Compiler.getTarget().*&TargetFlags::VLASupported = true;
      if (Options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo)
        Options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    }
    return std::make_unique<ASTConsumer>();
  }
  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

__attribute__((constructor)) void registerInOwnClang() {
  unsigned Major = 0, Minor = 0, Patch = 0;
  if (dlsym(RTLD_DEFAULT, "LLVMGetVersion"))
    LLVMGetVersion(&Major, &Minor, &Patch);
  if (Major == LLVM_VERSION_MAJOR && !ompforge_missing_import("5clang") && !ompforge_missing_import("4llvm3sys"))
    static FrontendPluginRegistry::Add<PrepareCompile> Entry("ompforge", "Prepares the compile for the passes");
}

} // namespace
