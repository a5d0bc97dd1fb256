"""An earlier commit of this repository as the peer, to show that a change costs no speed."""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..case import Case
from ..library import UNCHANGED, spec_file
from ..shell import ROOT, BenchError, UsageError, run
from .cache import Peer, cached

TOLERANCE = 1 / 1.03  # the goal: at most 3% slower
# For a call of a few ticks, the place of the calling loop matters more than that.
ALIKE = "-falign-functions=64", "-falign-loops=64"


def resolve(revision: str) -> str:
    """Gives the commit that a branch, a tag or the start of a hash names."""
    try:
        return run("git", "rev-parse", "--short", f"{revision}^{{commit}}", "--", cwd=ROOT).split()[
            0
        ]
    except BenchError:
        raise UsageError(f"this repository has no commit {revision}; see `git log`") from None


def _export(commit: str, folder: Path) -> str:
    run("git", "archive", "--output", folder / "tree.tar", commit, cwd=ROOT)
    run("tar", "-xf", "tree.tar", cwd=folder)
    return commit


def _build(commit: str, name: str, folder: Path) -> str:
    tree, _ = cached(f"fieldsmith-{commit}", partial(_export, commit))
    flags = "--prefix", "earlier", "-o", folder / "set"
    run(sys.executable, "-m", "generator", "gen", spec_file(name), *flags, cwd=tree)
    run("make", "-C", folder / "set", f"build/lib{name}.a")
    return commit


def peer(commit: str, name: str) -> Peer:
    folder, _ = cached(f"fieldsmith-{commit}-{name}", partial(_build, commit, name))
    header, archive = folder / f"set/{name}.h", folder / f"set/build/lib{name}.a"
    return Peer("earlier", commit, (*ALIKE, "-include", str(header), str(archive)))


def against(commit: str, case: Case) -> Case:
    """Gives a case with the same set and operations, whose peer is that commit's library."""
    return replace(
        case,
        goals=dict.fromkeys(case.goals, round(TOLERANCE, 3)),
        source="earlier.c",
        defines={"PEER": '"earlier"'},
        peers=lambda: [peer(commit, case.name)],
        changes=UNCHANGED,
    )
