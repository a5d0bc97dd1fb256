#!/bin/sh
# Find the system packages that some jobs lack. Install them where we may (apt-get, as root or by
# passwordless sudo), saying so first; elsewhere print the one command that does it.
#
# Usage: system-packages.sh [build] [test] [bench] [venv]
# With SYSTEM_PACKAGES=skip in the environment nothing is checked or installed.
set -eu

jobs=$*
[ "${SYSTEM_PACKAGES:-}" != skip ] || exit 0

has() {
    command -v "$1" >/dev/null
}

has_header() {
    echo "#include <$1>" | ${CC:-cc} -E - >/dev/null 2>&1
}

# `want` records a package that the job can do without, `need` one that it cannot.
want() {
    case "$missing " in
        *" $* "*) ;;
        *) missing="$missing $*" ;;
    esac
}

need() {
    want "$@"
    blocked=yes
}

survey_job() {
    case $1 in
        venv)
            "$PYTHON" -c 'import ensurepip' 2>/dev/null || need python3-venv
            ;;
        build)
            has_header stdlib.h || need gcc libc6-dev
            has clang || want clang
            has nasm || want nasm
            ;;
        test)
            survey_job build
            has clang || need clang
            has g++ || need g++
            has valgrind || need valgrind
            has qemu-x86_64 || need qemu-user
            has cmake || need cmake
            has cargo || need cargo
            has git || need git
            has ld.lld || want lld
            has llvm-ar || want llvm
            has x86_64-w64-mingw32-gcc || want gcc-mingw-w64-x86-64-win32
            has_header sodium.h || need libsodium-dev
            for machine in aarch64:arm64 s390x:s390x i686:i386; do
                has "${machine%:*}-linux-gnu-gcc" ||
                    want "gcc-${machine%:*}-linux-gnu" "libc6-dev-${machine#*:}-cross"
            done
            ;;
        bench)
            survey_job build
            has g++ || need g++
            has_header gmp.h || need libgmp-dev
            has_header openssl/bn.h || need libssl-dev
            has dpkg-source || need dpkg-dev
            has cargo || need cargo
            ;;
    esac
}

survey() {
    missing='' blocked=''
    for job in $jobs; do survey_job "$job"; done
}

install_missing() {
    echo "Installing system packages with ${sudo:+sudo }apt-get:$missing"
    # One unreachable source fails the update, yet the others may have all that we need.
    $sudo apt-get -qq update || true
    # shellcheck disable=SC2086  # $missing is a list of words
    $sudo env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -o DPkg::Lock::Timeout=120 install --no-install-recommends $missing >/dev/null
}

report() {
    if [ -n "$blocked" ]; then
        echo "error: missing system packages:$missing"
    else
        echo "notice: going on without:$missing"
        has nasm || echo "Without nasm the library is built from its C kernels, not the assembly."
    fi
    if has apt-get; then
        echo "To install them, run:"
    else
        echo "Install them with your package manager. On Debian or Ubuntu the command is:"
    fi
    echo "    ${sudo:+sudo }apt-get install$missing"
}

survey
[ -n "$missing" ] || exit 0

sudo="sudo -n"
[ "$(id -u)" != 0 ] || sudo=
if has apt-get && $sudo true 2>/dev/null; then
    install_missing || true
    survey
    [ -n "$missing" ] || exit 0
fi
report >&2
[ -z "$blocked" ]
