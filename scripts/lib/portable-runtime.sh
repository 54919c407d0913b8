# shellcheck shell=bash
# The libraries that an offload program needs on a GPU host without LLVM.

# add_portable_runtime VERSION BUNDLE: fills BUNDLE/runtime-VERSION, a folder for LD_LIBRARY_PATH.
# libomptarget links the whole of libLLVM for its JIT, which ahead-of-time programs never call, so
# the folder gets a stand-in that holds only the support and object-file code.
add_portable_runtime() {
  local folder=$2/runtime-$1 prefix offload release symbols components needed
  prefix=$(llvm_prefix "$1")
  offload=$(readlink -f "$prefix/lib/libomptarget.so")
  release=${offload##*.so.}
  [[ $offload -nt $folder/libLLVM.so.$release ]] || return 0
  say "Packing the LLVM $1 offload runtime"
  mkdir -p "$folder"
  cp -L "$offload" "$prefix/lib/libomp.so.5" "$folder/"
  ln -sf libomp.so.5 "$folder/libomp.so"
  symbols=$(nm -D --undefined-only "$offload" | awk '/@LLVM_/ { sub(/@.*/, "", $2); print $2 }')
  printf 'LLVM_%s { global: %s; local: *; };' "$release" "$(paste -sd';' <<<"$symbols")" >"$folder/exports.map"
  mapfile -t needed < <(grep -vE 'PassBuilder|LLVMInitialize' <<<"$symbols")
  read -ra components < <("$prefix/bin/llvm-config" --link-static --libs support object passes target frontendopenmp irreader)
  "$prefix/bin/clang++" -shared -fuse-ld=lld -s -o "$folder/libLLVM.so.$release" \
    -Wl,-soname,"libLLVM.so.$release",--gc-sections,--undefined-version -Xlinker --version-script="$folder/exports.map" \
    "${needed[@]/#/-Wl,-u,}" -L"$prefix/lib" "${components[@]}" -lz
  rm "$folder/exports.map"
}
