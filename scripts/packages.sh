# Shared by the scripts beside it. Debian and Ubuntu only; elsewhere it says what to install.

# install_packages REASON PACKAGE...: installs those that are missing, and says so first.
install_packages() {
    local reason=$1 missing=() package
    shift
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here. Make sure that you have the equivalent of: $* ($reason)." >&2
        return
    fi
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "Installing ${missing[*]} ($reason)." >&2
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_compiler() {
    command -v cc >/dev/null || install_packages "Rust needs a linker, and SQLite a C compiler" gcc libc6-dev
}
