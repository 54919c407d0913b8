# shellcheck shell=bash
# Finds LLVM and CUDA. Every script sources this file.

repository=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
supported_llvms=(19 20 21 22 23)
# shellcheck disable=SC2034 # the scripts use it
supported_range="${supported_llvms[0]} to ${supported_llvms[-1]}"
# Those that scripts/setup fetches and scripts/test tests.
usual_llvms=(19 22)
# What scripts/setup fetches for this user alone.
private=$HOME/.local/share/ompforge
# ROCm's device libraries for one test. Nothing else looks here, so the others run without them.
# shellcheck disable=SC2034 # scripts/setup uses it
test_rocm=$private/test-rocm
# What scripts/fetch-llvm fetches.
overlay=$private/overlay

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

is_supported() { [[ " ${supported_llvms[*]} " == *" $1 "* && $1 != *" "* ]]; }

# prefix_around CLANG: the installation that a compiler belongs to, if it has LLVM's headers.
prefix_around() {
  local clang
  clang=$(command -v -- "$1") && clang=$(readlink -f "$clang") && [[ -x ${clang%/*}/llvm-config ]] && echo "${clang%/*/*}"
}

# llvm_prefix VERSION: where that LLVM is. OMPFORGE_LLVM lists the user's own prefixes, separated by colons.
llvm_prefix() {
  local candidates prefix
  if [[ -n ${OMPFORGE_LLVM:-} ]]; then
    IFS=: read -ra candidates <<<"$OMPFORGE_LLVM"
  else
    candidates=("$private/root/usr/lib/llvm-$1" "/usr/lib/llvm-$1" "$(prefix_around "clang-$1" || :)" "$(prefix_around clang || :)")
  fi
  for prefix in "${candidates[@]}"; do
    if [[ -n $prefix && -x $prefix/bin/clang && -d $prefix/lib/clang/$1 ]]; then
      readlink -f "$prefix"
      return
    fi
  done
  return 1
}

# found_llvms [VERSION...]: those of them, or of all that are supported, that are here.
found_llvms() {
  local version
  (($#)) || set -- "${supported_llvms[@]}"
  for version in "$@"; do
    if llvm_prefix "$version" >/dev/null; then echo "$version"; fi
  done
}

# What the tests and linters cover: the user's own LLVMs, else the usual two.
tested_llvms() {
  if [[ -n ${OMPFORGE_LLVM:-} ]]; then found_llvms; else found_llvms "${usual_llvms[@]}"; fi
}

# all_exist PREFIX FILE...: sets `missing` to the first that does not.
all_exist() {
  local file
  for file in "${@:2}"; do
    missing=$1/$file
    [[ -e $missing ]] || return 1
  done
}

# can_build_plugin LLVM_PREFIX
can_build_plugin() { all_exist "$1" bin/llvm-config include/{llvm/IR/Module.h,clang/Frontend/FrontendPluginRegistry.h}; }

is_usual() { [[ " ${usual_llvms[*]} " == *" $1 "* ]]; }

is_fetched() { [[ -e $overlay/fetched-$1 ]]; }

# with_llvm VERSION COMMAND...: runs the command where that LLVM is, with LLVM_CONFIG set.
with_llvm() {
  local prefix
  if prefix=$(llvm_prefix "$1"); then
    LLVM_CONFIG=$prefix/bin/llvm-config "${@:2}"
  elif [[ -z ${OMPFORGE_LLVM:-}${OMPFORGE_IN_OVERLAY:-} ]] && is_fetched "$1"; then
    prefix=/usr/lib/llvm-$1
    LLVM_CONFIG=$prefix/bin/llvm-config "$repository/scripts/with-llvms" "${@:2}"
  else
    fail "found no LLVM $1; see docs/installation.md"
  fi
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

# conda_packages FOLDER PACKAGE...: installs them from conda-forge.
conda_packages() {
  local rattler
  rattler=$(python_package py-rattler==0.30.0) || return
  PYTHONPATH=$rattler python3 "$repository/scripts/lib/fetch_conda.py" "$@"
}

project_version() { sed -n 's/^version = "\(.*\)"/\1/p' "$repository/Cargo.toml"; }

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
