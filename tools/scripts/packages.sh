# shellcheck shell=bash
# Installs system packages that are missing, with apt or Homebrew. Sourced by the other scripts.

as_root() {
  if [[ $(id -u) -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

apt_has() {
  [[ -n $(apt-cache policy "$1" 2>/dev/null | sed -n '/Candidate: [0-9]/p') ]]
}

apt_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

apt_update_once() {
  if [[ -z ${apt_updated:-} ]]; then
    as_root apt-get update -qq
    apt_updated=1
  fi
}

apt_install() {
  local package missing=()
  for package in "$@"; do
    apt_installed "$package" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "Installing ${missing[*]}"
  apt_update_once
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# For packages that only some releases have.
apt_install_if_offered() {
  local package
  for package in "$@"; do
    apt_installed "$package" && continue
    apt_update_once
    if apt_has "$package"; then apt_install "$package"; fi
  done
}

brew_install() {
  local formula
  for formula in "$@"; do
    brew list --versions "$formula" >/dev/null || brew install "$formula"
  done
}
