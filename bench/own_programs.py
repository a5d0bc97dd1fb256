"""Times builds of one set against each other, by the programs behind `fieldsmith bench`.

Those programs reach what no harness can, such as the stages of decoding. They compare no results,
but each build has passed its self-test.
"""

import re
import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from .case import NO_GOAL, Case
from .library import Changes, Library, generate
from .peers.cache import Peer
from .results import OURS
from .shell import run

FEWEST_TURNS = 5
FEWEST_SECONDS = 8  # other work on a shared machine comes in bursts of some seconds


def case(
    name: str, operations: Iterable[str], ours: Changes, rivals: Mapping[str, Changes]
) -> Case:
    peers = [Peer(label, "by fieldsmith", ()) for label in rivals]
    goals = dict.fromkeys(operations, NO_GOAL)
    return Case(name, goals, "clock.c", {}, lambda: peers, changes=ours, rivals=rivals)


def program(library: Library) -> Path:
    run("make", "-C", library.folder, "build/bench")
    return library.folder / "build" / "bench"


def parse(output: str) -> tuple[str, dict[str, float]]:
    """Gives a program's target and its ticks. A name becomes one word, without any remark."""
    target, *rows = output.splitlines()
    ticks = {}
    for label, _, spent in (row.split("\t") for row in rows):
        words = re.findall(r"\w+", re.split(r"[,(]", label)[0])
        ticks["_".join(words).lower()] = float(spent)
    return target, ticks


def rounds(case: Case, library: Library, operations: list[str]) -> str:
    """Runs the programs in turns, and gives the lines that a harness would print for one round.

    Each figure is the least of the turns' medians, since other work only ever adds time.
    """
    programs = {OURS: program(library)}
    for label, changes in case.rivals.items():
        programs[label] = program(generate(case.name, changes))
    turns: list[dict[str, dict[str, float]]] = []
    began = time.monotonic()
    while len(turns) < FEWEST_TURNS or time.monotonic() - began < FEWEST_SECONDS:
        turns.append({side: parse(run(path))[1] for side, path in programs.items()})
    return "".join(
        f"round {name} {side} {min(turn[side][name] for turn in turns)}\n"
        for name in operations
        for side in programs
    )
