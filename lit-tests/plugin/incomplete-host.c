// A program that cannot serve the plugin is told so as it loads it, before any work.
//
// This one has nothing of LLVM but what the plugin takes the address of, without which the loader would refuse by itself.
// RUN: llvm-readelf --relocs %plugin \
// RUN:   | awk '$3 ~ /GLOB_DAT|X86_64_64/ && $4 ~ /^0+$/ && $5 ~ /4llvm|^LLVM/ && !seen[$5]++ { print "char " $5 "[256];" }' > %t.h
// DEFINE: %{host} = clang -rdynamic -include %t.h %s -o %t
// RUN: %{host} && not %t %plugin 2>&1 | FileCheck %s --check-prefix=HIDDEN
// RUN: %{host} -DMAJOR=18 && not %t %plugin 2>&1 | FileCheck %s --check-prefix=UNKNOWN -DMAJOR=18
// RUN: %{host} -DMAJOR=24 && not %t %plugin 2>&1 | FileCheck %s --check-prefix=UNKNOWN -DMAJOR=24
// RUN: %{host} -DMAJOR=%llvm-version && not %t %plugin 2>&1 | FileCheck %s --check-prefix=PARTIAL
// HIDDEN:      ompforge: error: this program's LLVM is hidden from plugins
// UNKNOWN:     ompforge: error: LLVM [[MAJOR]] is not supported; use LLVM 19 to 23
// PARTIAL:     ompforge: error: this program does not export {{.*(LLVM|llvm).*}}, which the plugin needs; `ompforge cc`

#include <dlfcn.h>
#include <stdio.h>

#ifdef MAJOR
void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) { *major = MAJOR, *minor = *patch = 1; }
#endif

struct info {
  void *fields[5];
};

int main(int count, char **arguments) {
  void *plugin = dlopen(arguments[1], RTLD_LAZY);
  if (!plugin)
    return puts(dlerror()), 0;
  ((struct info (*)(void))dlsym(plugin, "llvmGetPassPluginInfo"))();
}
