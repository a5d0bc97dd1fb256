"""Cross compilers, and the emulators that run what they build."""

import os
import subprocess
from contextlib import contextmanager

from .building import require_tools

# Machine: its qemu, and the target that it must choose.
MACHINES = {
    "aarch64": ("aarch64", "neon"),
    "s390x": ("s390x", "portable"),
    "i686": ("i386", "portable"),
}
MINGW = "x86_64-w64-mingw32-gcc"


def tools(machine, clang=False):
    gcc, qemu = f"{machine}-linux-gnu-gcc", f"qemu-{MACHINES[machine][0]}"
    require_tools(gcc, qemu)
    return f"clang --target={machine}-linux-gnu" if clang else gcc, qemu


def cross_build(samples, name, machine, clang=False):
    cc, qemu = tools(machine, clang)
    return samples.build(name, cc, "-O1", f"MAX_TARGET={MACHINES[machine][1]}"), qemu


@contextmanager
def wine(prefix):
    """Gives a function that runs a Windows program. The server for `prefix` ends afterwards."""
    require_tools("wine", "wineserver")
    quiet = {"WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=d"}
    environment = os.environ | quiet | {"WINEPREFIX": str(prefix)}
    try:
        yield lambda *command, **options: subprocess.run(
            ["wine", *command], env=environment, capture_output=True, text=True, **options
        )
    finally:
        subprocess.run(["wineserver", "--wait"], env=environment)
