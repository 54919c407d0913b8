// AMD's runtime traps in every lock routine, and on LLVM 22 its heap holds 1 MiB and frees nothing.
#ifdef __AMDGCN__
#define BY_VENDOR(nvidia, amd) amd
#define LOCK(action, lock) (void)(lock)
#define UNLESS_LOCKED _Pragma("omp atomic")
#else
#define BY_VENDOR(nvidia, amd) nvidia
#define LOCK(action, lock) omp_##action##_lock(lock)
#define UNLESS_LOCKED
#endif
