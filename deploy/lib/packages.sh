# shellcheck shell=bash
# The Debian packages that the project needs, and their installation.

# shellcheck disable=SC2034 # The scripts that source this file use it.
declare -A packages_for=(
    [build]="build-essential cmake ninja-build pkg-config libgrpc-dev libc-ares-dev libre2-dev libprotobuf-c-dev
             protobuf-c-compiler libcyaml-dev libyaml-dev libzstd-dev libxxhash-dev libglib2.0-dev libpq-dev libssl-dev
             libjansson-dev libmicrohttpd-dev libsystemd-dev libroaring-dev postgresql"
    [tests]="libcriterion-dev clang-format clang-tidy shellcheck protobuf-compiler python3-grpcio python3-protobuf
             mypy flake8 black curl jq systemd groff-base zstd"
    [package]="dpkg-dev file git"
    [bench]="iproute2 pgcopydb python3 socat zstd"
)

# as_root COMMAND...
as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# install_promtool: takes the one program out of its package, which if installed would start a Prometheus server.
install_promtool() (
    command -v promtool >/dev/null && exit
    if ! command -v apt-get >/dev/null; then
        echo "The tests also need promtool, which comes with Prometheus." >&2
        exit
    fi
    echo "Installing promtool in /usr/local/bin" >&2
    folder=$(mktemp -d) && cd "$folder" || exit
    trap 'rm -rf "$folder"' EXIT
    as_root apt-get -qq update >&2 && apt-get -qq download prometheus >&2 && dpkg-deb --extract prometheus_*.deb . &&
        as_root install usr/bin/promtool /usr/local/bin
)

# install_packages PURPOSE...: installs what is missing. Without apt it lists what is needed, and goes on.
install_packages() {
    local purpose package wanted=() missing=()
    [[ " $* " != *' tests '* ]] || install_promtool || return
    for purpose; do
        for package in ${packages_for[$purpose]}; do wanted+=("$package"); done
    done
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt. It needs what Debian calls: ${wanted[*]}" >&2
        return
    fi

    local installed
    installed=$'\n'$(dpkg-query -W -f '${Package} ${db:Status-Status}\n')$'\n'
    for package in "${wanted[@]}"; do
        [[ $installed == *$'\n'"$package installed"$'\n'* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    if ((EUID != 0)) && ! command -v sudo >/dev/null; then
        echo "Packages are missing. As root, run: apt-get install ${missing[*]}" >&2
        return 1
    fi
    echo "Installing ${missing[*]}" >&2
    as_root apt-get -qq update >&2 &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${missing[@]}" >&2
}
