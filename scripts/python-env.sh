#!/bin/sh
# Bring .venv up to date with requirements/GROUP.txt. Usage: python-env.sh build|test
#
# A group's stamp is written last and holds a checksum of what was installed, so a failed,
# interrupted or outdated set-up runs again, and a finished one costs nothing.
set -eu
cd "$(dirname "$0")/.."

group=${1:?usage: python-env.sh build|test}
stamp=.venv/.fieldsmith-$group

fail() {
    printf '%s\n' "$@" >&2
    exit 1
}

is_recent() {
    "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
}

find_python() {
    if [ -n "${PYTHON:-}" ]; then
        is_recent "$PYTHON" || fail "error: PYTHON=$PYTHON is not Python 3.11 or later."
        return
    fi
    for PYTHON in python3 python3.14 python3.13 python3.12 python3.11; do
        if is_recent "$PYTHON"; then return; fi
    done
    fail "error: fieldsmith needs Python 3.11 or later; found $(python3 -V 2>/dev/null || echo none)." \
        "Install one, and name it if it is not on PATH: make PYTHON=/path/to/python3 ..."
}

create_venv() {
    find_python
    "$PYTHON" -c 'import ensurepip' 2>/dev/null || PYTHON=$PYTHON sh scripts/system-packages.sh venv
    echo "Creating .venv with $PYTHON"
    "$PYTHON" -m venv .venv || fail "error: '$PYTHON -m venv .venv' failed; see above."
}

pip_install() {
    .venv/bin/python -m pip install --quiet --disable-pip-version-check "$@" ||
        fail "error: pip could not fill .venv; see above. Run the same command to try again."
}

mkdir -p .venv
# A second make in the same checkout waits here.
if command -v flock >/dev/null; then
    exec 9>.venv/.fieldsmith-lock
    flock 9
fi

root=$(pwd -P)
wanted="$(cat pyproject.toml "requirements/$group.txt" | cksum) in $root"
found=$(cat "$stamp" 2>/dev/null || true)
if [ "$found" = "$wanted" ] && [ -x .venv/bin/python ]; then
    exit 0
fi

# pip trusts a half-written package, and scripts in a moved .venv point at the old place.
case $found in
    "" | *" in $root") repair= ;;
    *) repair=--force-reinstall ;;
esac

if ! is_recent .venv/bin/python || ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
    create_venv
    rm -f .venv/.fieldsmith-build .venv/.fieldsmith-test
fi
echo "Installing requirements/$group.txt into .venv"
echo unfinished >"$stamp"
pip_install $repair --requirement "requirements/$group.txt"
if [ "$group" = build ]; then
    pip_install --no-deps --no-build-isolation --editable .
fi
echo "$wanted" >"$stamp"
