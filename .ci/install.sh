# Sourced by the checks, which install what they need. Each function does nothing when its work is done.

# need_packages NAME...: Debian packages.
need_packages() {
  local missing=() name sudo=()
  for name in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  "${sudo[@]}" apt-get -qq update
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
    install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_targets TRIPLE...: Rust's standard library for other targets.
need_targets() {
  "$(dirname "${BASH_SOURCE[0]}")/add-target" "$@"
}
