# shellcheck shell=bash
# Debian's LLVM 22 ships libomptarget without the GPU-side runtime. This builds it from Debian's source.

# build_device_runtime_22 LLVM_PREFIX
build_device_runtime_22() {
  local prefix=$1 source tarball=llvm-toolchain-22_22.1.8.orig.tar.xz
  local sha256=b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe
  say "Building LLVM 22's OpenMP device runtime"
  source=$(mktemp -d)
  download_source_file llvm-toolchain-22 "$tarball" "$source"
  sha256sum --quiet -c <<<"$sha256 $source/$tarball"
  tar -xf "$source/$tarball" -C "$source" --strip-components=1 --no-same-owner \
    --wildcards '*/openmp/device/*' '*/offload/include/*' '*/libc/shared/*'
  build_device_runtime_for "$prefix" "$source" nvptx64-nvidia-cuda nvptx --cuda-feature=+ptx63 -march=
  build_device_runtime_for "$prefix" "$source" amdgcn-amd-amdhsa amdgpu -Xclang -mcode-object-version=none
  rm -r "$source"
}

# build_device_runtime_for LLVM_PREFIX SOURCE TRIPLE SHORT_NAME TARGET_FLAGS...
build_device_runtime_for() {
  local bin=$1/bin out=$1/lib/$3 source=$2 triple=$3 name=$4 file
  shift 4
  mkdir -p "$source/$name" "$out"
  for file in "$source"/openmp/device/src/*.cpp; do
    "$bin/clang++" --target="$triple" "$@" -std=c++17 -O3 -flto -fvisibility=hidden -nogpulib -nostdlibinc \
      -fno-rtti -fno-exceptions -fconvergent-functions -Wno-unknown-cuda-version -mllvm -vectorize-slp=false \
      -DSHARED_SCRATCHPAD_SIZE=512 -I"$source/openmp/device/include" -I"$source/libc" -I"$source/offload/include" \
      -c "$file" -o "$source/$name/${file##*/}.bc"
  done
  # The architecture is unknown here: folding __nvvm_reflect now would pick the pre-Volta paths.
  "$bin/llvm-link" "$source/$name"/*.bc |
    "$bin/opt" -passes='lto<O3>' -nvvm-reflect-enable=false -vectorize-slp=false -o "$out/libomptarget-$name.bc"
  "$bin/llvm-ar" rcs "$out/libompdevice.a" "$out/libomptarget-$name.bc"
}
