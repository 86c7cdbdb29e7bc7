# shellcheck shell=bash
# Where the project is, and how its scripts build it. LONGHAUL_BUILD moves the build folders.

project=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
build_root=$(readlink -m "${LONGHAUL_BUILD:-$project/build}")

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

# build_release [CMAKE_OPTION]...: builds the optimised programs, and installs them in $build_root/installed/bin.
build_release() {
    quietly cmake -S "$project" -B "$build_root/release" "$@" &&
        quietly cmake --build "$build_root/release" --parallel "$(nproc)" &&
        quietly cmake --install "$build_root/release" --prefix "$build_root/installed"
}

# Puts the optimised programs and PostgreSQL's on the path. LONGHAUL_BIN names programs that are built already.
use_release() {
    [[ -n ${LONGHAUL_BIN:-} ]] || build_release -DLONGHAUL_WERROR=OFF || return
    PATH=${LONGHAUL_BIN:-$build_root/installed/bin}:${PGBIN:-$(pg_config --bindir)}:$PATH
}
