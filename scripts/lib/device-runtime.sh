# shellcheck shell=bash
# Debian's LLVM 22 and 23 ship libomptarget without the GPU-side runtime. This builds it from Debian's source.

# The release and SHA-256 of the source, by LLVM version.
declare -A runtime_sources=(
  [21]="21.1.8 d983d6b6ffce1d413a1910a9fd00f794bb99a5ae4c4e7d23d18a99254640f4eb"
  [22]="22.1.8 b49b9277aef97616320b2da259e1f8174c65b0ce2fbe2e8629644a97693402fe"
  [23]="23.1.1 0a5838b993f406534db7e6dc7df66e295354a1e9a23bb21e5739cf5df5bc7689"
)

# build_device_runtime VERSION LLVM_PREFIX LIBRARY_FOLDER: that version's runtime, compiled by that LLVM.
build_device_runtime() {
  local version=$1 prefix=$2 out=$3 source release sha256 tarball folder=openmp/device
  read -r release sha256 <<<"${runtime_sources[$version]}"
  tarball=llvm-toolchain-${version}_$release.orig.tar.xz
  ((version > 21)) || folder=offload/DeviceRTL
  say "Building LLVM $version's OpenMP device runtime"
  source=$(mktemp -d)
  download_source_file "llvm-toolchain-$version" "$tarball" "$source"
  sha256sum --quiet -c <<<"$sha256 $source/$tarball"
  tar -xf "$source/$tarball" -C "$source" --strip-components=1 --no-same-owner \
    --wildcards "*/$folder/*" '*/offload/include/*' '*/libc/shared/*'
  mv "$source/$folder" "$source/device"
  build_device_runtime_for "$prefix" "$source" "$out" nvptx64-nvidia-cuda nvptx --cuda-feature=+ptx63 -march=
  build_device_runtime_for "$prefix" "$source" "$out" amdgcn-amd-amdhsa amdgpu -Xclang -mcode-object-version=none
  rm -r "$source"
}

# build_device_runtime_for LLVM_PREFIX SOURCE LIBRARY_FOLDER TRIPLE SHORT_NAME TARGET_FLAGS...
build_device_runtime_for() {
  local bin=$1/bin source=$2 out=$3/$4 triple=$4 name=$5 file
  shift 5
  mkdir -p "$source/$name" "$out"
  for file in "$source"/device/src/*.cpp; do
    "$bin/clang++" --target="$triple" "$@" -std=c++17 -O3 -flto -fvisibility=hidden -nogpulib -nostdlibinc \
      -fno-rtti -fno-exceptions -fconvergent-functions -Wno-unknown-cuda-version -mllvm -vectorize-slp=false \
      -DSHARED_SCRATCHPAD_SIZE=512 -I"$source/device/include" -I"$source/libc" -I"$source/offload/include" \
      -c "$file" -o "$source/$name/${file##*/}.bc"
  done
  # The architecture is unknown here: folding __nvvm_reflect now would pick the pre-Volta paths.
  "$bin/llvm-link" "$source/$name"/*.bc |
    "$bin/opt" -passes='lto<O3>' -nvvm-reflect-enable=false -vectorize-slp=false -o "$out/libomptarget-$name.bc"
  "$bin/llvm-ar" rcs "$out/libompdevice.a" "$out/libomptarget-$name.bc"
}
