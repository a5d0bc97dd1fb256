#!/bin/sh
# Find the system packages that some jobs lack. Install them where we may (apt-get, as root or by
# passwordless sudo), saying so first; elsewhere print the commands that do it. No package is ever
# removed to make room for another.
#
# Usage: system-packages.sh [build] [test] [bench] [venv]
# With SYSTEM_PACKAGES=skip in the environment nothing is checked or installed.
set -eu

jobs=$*
[ "${SYSTEM_PACKAGES:-}" != skip ] || exit 0

has() {
    command -v "$1" >/dev/null
}

# Usage: has_header HEADER [COMPILER]
has_header() {
    echo "#include <$1>" | ${2:-${CC:-cc}} -E - >/dev/null 2>&1
}

# `want` records packages that the job can do without, and `need` those that it cannot. Commas join
# the wanted packages that are of use only together.
want() {
    case "$needed $wanted " in
        *" $1 "*) ;;
        *) wanted="$wanted $1" ;;
    esac
}

need() {
    case "$needed " in
        *" $* "*) ;;
        *) needed="$needed $*" ;;
    esac
    wanted=$(echo "$wanted " | sed "s/ $1 / /; s/ \$//")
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
            has_header sanitizer/asan_interface.h clang || want libclang-rt-dev
            has ld.lld || want lld
            has llvm-ar || want llvm
            has x86_64-w64-mingw32-gcc || want gcc-mingw-w64-x86-64-win32
            has_header sodium.h || need libsodium-dev
            for machine in aarch64:arm64 s390x:s390x i686:i386; do
                has "${machine%:*}-linux-gnu-gcc" ||
                    want "gcc-${machine%:*}-linux-gnu,libc6-dev-${machine#*:}-cross"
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
    needed='' wanted=''
    for job in $jobs; do survey_job "$job"; done
    optional=$(echo "$wanted" | sed 's/,/ /g')
    missing=$needed$optional
}

apt_install() {
    # shellcheck disable=SC2086  # $1 is a list of words
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 \
        install --no-remove --no-install-recommends $1 >/dev/null
}

install_missing() {
    echo "Installing system packages with ${sudo:+sudo }apt-get:$missing"
    # One unreachable source fails the update, yet the others may have all that we need.
    $sudo apt-get -qq update || true
    [ -z "$needed" ] || apt_install "$needed" || true
    # Each is installed apart, so that a conflict over one keeps out no other.
    for group in $wanted; do
        packages=$(echo "$group" | sed 's/,/ /g')
        apt_install "$packages" ||
            echo "notice: skipped $packages: unavailable, or in conflict with an installed package." >&2
    done
}

advise() {
    if has apt-get; then
        echo "To install them, run:"
    else
        echo "Install them with your package manager. On Debian or Ubuntu the command is:"
    fi
    echo "    ${sudo:+sudo }apt-get install --no-remove$1"
}

report() {
    if [ -n "$optional" ]; then
        echo "notice: going on without:$optional"
        has nasm || echo "Without nasm the library is built from its C kernels, not the assembly."
        advise "$optional"
    fi
    if [ -n "$needed" ]; then
        echo "error: missing system packages:$needed"
        advise "$needed"
    fi
}

survey
[ -n "$missing" ] || exit 0

sudo="sudo -n"
[ "$(id -u)" != 0 ] || sudo=
if has apt-get && $sudo true 2>/dev/null; then
    install_missing
    survey
    [ -n "$missing" ] || exit 0
fi
report >&2
[ -z "$needed" ]
