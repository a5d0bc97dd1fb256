"""Sets a new target against the best older one of the same library.

Both sides link the library's own kernels. Only the dispatch is compiled again for each of them,
with the targets above its own left out.
"""

import re
from pathlib import Path

from generator.targets import AVX512, GFNI, TARGETS, VPCLMUL

from .case import NO_GOAL, Case
from .library import Library
from .peers.cache import Peer
from .peers.earlier import ALIKE
from .shell import run

NEW_TARGETS = AVX512.name, GFNI.name
_PEER = Peer("no GFNI", "(the best of our own targets without it)", ALIKE)
_PEER_PREFIX = "earlier"  # as harness/earlier.c names its second side


def operations_timed() -> list[str]:
    """Lists the operations that harness/earlier.c can time."""
    source = (Path(__file__).with_name("harness") / "earlier.c").read_text()
    return list(dict.fromkeys(re.findall(r"^ +COMPARE\((\w+),", source, re.MULTILINE)))


def case(name: str, target: str, goals: dict[str, float] | None = None, **defines: str) -> Case:
    """Without goals, the case has every operation that the set turns out to have."""
    goals = goals or dict.fromkeys(operations_timed(), NO_GOAL)
    defines = {"PEER": f'"{_PEER.name}"', **defines}
    return Case(name, goals, "earlier.c", defines, lambda: [_PEER], target)


def dispatch(library: Library, highest: str, result: Path) -> Path:
    """Compiles a dispatch that stops at this target. It goes before the archive when linking."""
    names = list(TARGETS)
    above = names[names.index(highest) + 1 :]
    left_out = (f"-D{library.prefix.upper()}_NO_{name.upper()}" for name in above)
    run("cc", "-std=c11", "-O2", "-fPIC", *left_out, "-c", "-o", result, library.dispatch)
    return result


def both_sides(library: Library, target: str, scratch: Path) -> list[str | Path]:
    """Gives the compiler's arguments for ours on `target`, and for the peer under its prefix."""
    ours, peer, header = scratch / "ours.o", scratch / "peer.o", scratch / "peer.h"
    dispatch(library, target, ours)
    dispatch(library, VPCLMUL.name, peer)

    def renamed(text: str) -> str:
        text = re.sub(rf"\b{library.prefix}_", f"{_PEER_PREFIX}_", text)
        return re.sub(rf"\b{library.prefix.upper()}_", f"{_PEER_PREFIX.upper()}_", text)

    public = run("nm", "--extern-only", "--defined-only", "--format=just-symbols", peer).split()
    run("objcopy", *(f"--redefine-sym={name}={renamed(name)}" for name in public), peer)
    header.write_text(renamed(library.header.read_text()))
    return ["-include", header, ours, peer]
