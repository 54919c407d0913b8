# shellcheck shell=bash
# Fetches Debian packages: into the system as root, into a private folder otherwise.

apt_options=(-qq --no-install-recommends)
if ((EUID == 0)); then
  package_root=
else
  package_root=${private:?}/root
  apt_options+=(-o "Dir::State::lists=$private/apt/lists" -o "Dir::Cache=$private/apt" -o Debug::NoLocking=true)
fi

update_package_lists() {
  [[ -z ${package_lists_updated:-} ]] || return 0
  command -v apt-get >/dev/null ||
    fail "set-up needs Debian's apt; elsewhere, set OMPFORGE_LLVM to your own LLVM (see docs/installation.md)"
  ((EUID == 0)) || mkdir -p "$private"/apt/{lists,archives}/partial
  apt-get "${apt_options[@]}" update
  package_lists_updated=yes
}

# unpack_packages FOLDER PACKAGE...: the packages' files, without their dependencies. Files already there stay.
unpack_packages() {
  local folder=$1 downloads package
  update_package_lists
  downloads=$(mktemp -d)
  (cd "$downloads" && apt-get "${apt_options[@]}" -o APT::Sandbox::User=root download "${@:2}")
  mkdir -p "$folder/usr/lib"
  [[ -e $folder/lib ]] || ln -s usr/lib "$folder/lib"
  for package in "$downloads"/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x -C "$folder" --keep-directory-symlink --skip-old-files
  done
  rm -r "$downloads"
}

install_packages() {
  say "Installing $*${package_root:+ into $package_root}"
  update_package_lists
  if ((EUID == 0)); then
    DEBIAN_FRONTEND=noninteractive apt-get "${apt_options[@]}" install --yes --no-remove "$@" >/dev/null
  else
    local dependencies
    mapfile -t dependencies < <(apt-get "${apt_options[@]}" install --simulate "$@" | awk '$1 == "Inst" { print $2 }')
    unpack_packages "$package_root" "$@" "${dependencies[@]}"
  fi
}

# require COMMAND...: installs the Debian package of the same name for each missing command.
require() {
  local name absent=()
  for name in "$@"; do command -v "$name" >/dev/null || absent+=("$name"); done
  ((${#absent[@]} == 0)) || install_packages "${absent[@]}"
}

# The mirror that serves Debian's main archive.
debian_mirror() {
  # shellcheck disable=SC2016 # apt expands it
  apt-get "${apt_options[@]}" indextargets --no-release-info --format '$(REPO_URI)' "Release: $(. /etc/os-release && echo "$VERSION_CODENAME")" | sed -n 1p
}

# download_source_file SOURCE_PACKAGE FILE FOLDER
download_source_file() {
  /usr/lib/apt/apt-helper -qq -o APT::Sandbox::User=root download-file "$(debian_mirror)pool/main/${1:0:1}/$1/$2" "$3/$2"
}
