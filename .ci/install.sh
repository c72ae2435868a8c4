# Sourced by the checks, which install what they need. Each function does nothing when its work is done.

# one_at_a_time LOCK COMMAND...: checks run side by side, and must not install over each other.
one_at_a_time() {
  flock --close "${TMPDIR:-/tmp}/minirace-ci-$UID-$1.lock" "${@:2}"
}

# need_packages NAME...: Debian packages.
need_packages() {
  local missing=() name sudo=()
  for name in "$@"; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  one_at_a_time apt "${sudo[@]}" apt-get -qq update
  one_at_a_time apt "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
    install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# need_targets TRIPLE...: Rust's standard library for other targets.
need_targets() {
  local triple
  for triple in "$@"; do
    one_at_a_time rust "$(dirname "${BASH_SOURCE[0]}")/add-target" "$triple"
  done
}

# need_minirace [FLAG...]: the debug build of the program, the libraries and the examples. Sets `built`
# to the target folder, and `minirace`. Like `cargo test`, it selects the whole workspace with its
# dev-dependencies: any other selection has other features, and would compile most crates again.
need_minirace() {
  cargo build --quiet --workspace --lib --bins --examples "$@"
  built=$(realpath "${CARGO_TARGET_DIR:-target}")
  minirace=$built/debug/minirace
  export MINIRACE_DATA_DIR=$built/data
}
