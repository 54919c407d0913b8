# shellcheck shell=bash
# Finds LLVM and CUDA. Every script sources this file.

repository=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
supported_llvms=(19 22)
# What scripts/setup fetches for this user alone.
private=$HOME/.local/share/ompforge

PATH=$PATH:$HOME/.cargo/bin
if ((EUID != 0)); then
  PATH=$PATH:$private/root/usr/bin
  export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$private/root/usr/lib/x86_64-linux-gnu
  export LIBRARY_PATH=${LIBRARY_PATH:+$LIBRARY_PATH:}$private/root/usr/lib/x86_64-linux-gnu
fi

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

say() { echo "==> $*" >&2; }

# usage STATUS: prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit "$1"
}

# llvm_prefix VERSION: where that LLVM is. OMPFORGE_LLVM lists the user's own prefixes, separated by colons.
llvm_prefix() {
  local candidates=("$private/root/usr/lib/llvm-$1" "/usr/lib/llvm-$1") prefix
  [[ -z ${OMPFORGE_LLVM:-} ]] || IFS=: read -ra candidates <<<"$OMPFORGE_LLVM"
  for prefix in "${candidates[@]}"; do
    if [[ -x $prefix/bin/clang && -d $prefix/lib/clang/$1 ]]; then
      readlink -f "$prefix"
      return
    fi
  done
  return 1
}

found_llvms() {
  local version
  for version in "${supported_llvms[@]}"; do
    if llvm_prefix "$version" >/dev/null; then echo "$version"; fi
  done
}

# The search order is that of `ompforge cc`.
cuda_prefix() {
  local ptxas prefix
  ptxas=$(readlink -f "$(command -v ptxas)") || true
  for prefix in "${CUDA_PATH:-}" "${CUDA_HOME:-}" "${ptxas%/bin/ptxas}" /usr/local/cuda /opt/cuda /usr/lib/cuda "$private/cuda"; do
    if [[ -n $prefix && -d $prefix/nvvm/libdevice ]]; then
      echo "$prefix"
      return
    fi
  done
  return 1
}

# python_package NAME==VERSION: installs it on first use and prints its folder.
python_package() {
  local folder=$private/python/${1/==/-}
  if [[ ! -d $folder ]]; then
    say "Installing $1 into $folder"
    PYTHONPATH=$private/root/usr/lib/python3/dist-packages PIP_ROOT_USER_ACTION=ignore \
      python3 -m pip install --quiet --disable-pip-version-check --target "$folder.$$" "$1" >&2 || return
    mv -T "$folder.$$" "$folder"
  fi
  echo "$folder"
}

# python_tool NAME==VERSION ARGS...: runs the package's command.
python_tool() {
  local folder
  folder=$(python_package "$1") || return
  PYTHONPATH=$folder${PYTHONPATH:+:$PYTHONPATH} "$folder/bin/${1%==*}" "${@:2}"
}

# The prefix that scripts/build fills, or another one that OMPFORGE_PREFIX names.
[[ -z ${OMPFORGE_PREFIX:-} ]] || OMPFORGE_PREFIX=$(readlink -m "$OMPFORGE_PREFIX")
built_prefix() { echo "${OMPFORGE_PREFIX:-$repository/build/dev}"; }

# Cargo's arguments for the crates that build without an LLVM version.
packages_without_llvm() {
  awk -F'"' '/^name = / { print "--package=" $2; nextfile }' "$repository"/{passes/{abi,lds-layout,options,plan},tools/*}/Cargo.toml
}

# build_tool PACKAGE: builds one of the workspace's programs and prints its path.
build_tool() {
  (cd "$repository" && cargo build --quiet --target-dir target -p "$1") && echo "$repository/target/debug/$1"
}
