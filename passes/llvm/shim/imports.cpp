// The library takes LLVM's functions from the process, each when it is first called. A statically linked compiler may
// lack some, and would die in the middle of its work.
#include <cstring>
#include <dlfcn.h>
#include <link.h>

extern "C" {

// The first symbol that this library imports and the process lacks, or null. Weak ones count only if they mention `Weak`.
const char *ompforge_missing_import(const char *Weak) {
  Dl_info Self;
  dladdr(reinterpret_cast<void *>(&ompforge_missing_import), &Self);
  auto Base = reinterpret_cast<ElfW(Addr)>(Self.dli_fbase);
  auto Table = [&](ElfW(Sxword) Tag) -> const void * {
    const ElfW(Dyn) *Entry = _DYNAMIC;
    while (Entry->d_tag != Tag)
      Entry++;
    // The loader relocates the entries that it can write to.
    return reinterpret_cast<void *>(Entry->d_un.d_ptr + (Entry->d_un.d_ptr < Base ? Base : 0));
  };
  auto *Symbols = static_cast<const ElfW(Sym) *>(Table(DT_SYMTAB));
  auto *Names = static_cast<const char *>(Table(DT_STRTAB));
  // Imports come before the first symbol that GNU's table hashes.
  for (unsigned I = 1, End = static_cast<const uint32_t *>(Table(DT_GNU_HASH))[1]; I < End; I++) {
    const char *Name = Names + Symbols[I].st_name;
    bool IsWeak = ELF64_ST_BIND(Symbols[I].st_info) == STB_WEAK;
    bool Counts = Symbols[I].st_shndx == SHN_UNDEF && (!IsWeak || strstr(Name, Weak));
    if (Counts && !dlsym(RTLD_DEFAULT, Name))
      return Name;
  }
  return nullptr;
}

bool ompforge_process_has(const char *Name) { return dlsym(RTLD_DEFAULT, Name); }
}
