"""GeMSS against its designers' published cycles, and Gui and Quartz against published rates.

Both sets of figures come from other CPUs. The suites after those set our own builds of GeMSS
against each other.
"""

from dataclasses import replace
from typing import NamedTuple

from generator.algebra.integers import ceil_div
from generator.families.hfe.margins import EVALUATION_COSTS

from .. import own_programs
from ..case import NO_GOAL, Case
from ..library import NATIVE, Changes
from ..peers.cache import Peer
from .multivariate import against

MQSOFT = Peer("MQsoft", "(published cycles on a Skylake, which is another CPU)", ())
SUBMISSION = Peer("submission", MQSOFT.version, ())
PAPER = Peer("paper", "(Maximov; published rates on a Core i7-8650U, which is another CPU)", ())


class Cycles(NamedTuple):
    """A row of a table in GeMSS's changes for round 3."""

    table: int
    n: int
    degree: int
    keypair: float
    sign: float
    verify: float


class Rates(NamedTuple):
    """A row of one of Maximov's tables: root findings a signature, and operations a second."""

    table: int
    n: int
    degree: int
    root_findings: float
    sign: float
    verify: float


# Tables 1 to 3 have MQsoft of round 3, and Table 15 that of April 2020. The nine sets that came
# after it have only the submission's own code for Skylake, which is slower.
SUBMISSION_TABLE = 6
CYCLES = {
    "gemss128": Cycles(1, 174, 513, 19.6e6, 608e6, 106e3),
    "bluegemss128": Cycles(15, 175, 129, 39.2e6, 81.3e6, 136e3),
    "redgemss128": Cycles(2, 177, 17, 16.3e6, 2.05e6, 141e3),
    "gemss192": Cycles(15, 265, 513, 175e6, 1800e6, 304e3),
    "bluegemss192": Cycles(15, 265, 129, 174e6, 252e6, 325e3),
    "redgemss192": Cycles(15, 266, 17, 173e6, 5.97e6, 334e3),
    "gemss256": Cycles(15, 354, 513, 530e6, 3020e6, 678e3),
    "bluegemss256": Cycles(3, 358, 129, 152e6, 248e6, 680e3),
    "redgemss256": Cycles(15, 358, 17, 534e6, 9.82e6, 704e3),
    "whitegemss128": Cycles(6, 175, 513, 52.9e6, 815e6, 112e3),
    "cyangemss128": Cycles(6, 177, 129, 54.4e6, 119e6, 116e3),
    "magentagemss128": Cycles(6, 178, 17, 41.9e6, 3.51e6, 125e3),
    "whitegemss192": Cycles(6, 268, 513, 287e6, 2380e6, 388e3),
    "cyangemss192": Cycles(6, 270, 129, 289e6, 339e6, 396e3),
    "magentagemss192": Cycles(6, 271, 17, 223e6, 9.38e6, 401e3),
    "whitegemss256": Cycles(6, 364, 513, 960e6, 3910e6, 914e3),
    "cyangemss256": Cycles(6, 364, 129, 963e6, 529e6, 911e3),
    "magentagemss256": Cycles(6, 366, 17, 750e6, 15.6e6, 936e3),
}
SIGN_GOALS = {"gemss128": 2.5, "bluegemss256": 2, "redgemss128": 1.3}

RATES = {
    "quartz": Rates(1, 103, 129, 10.9, 30.7, 42276),
    "quartzr": Rates(1, 103, 129, 6.4, 51.6, 42706),
    "gui94": Rates(2, 94, 17, 10.9, 1227.2, 56672),
    "gui95": Rates(2, 95, 9, 8.2, 7528.0, 70178),
    "gui96": Rates(2, 96, 5, 8.0, 25725.2, 66113),
    "gui127": Rates(2, 127, 9, 10.9, 5312.8, 36551),
    "gui94r": Rates(2, 94, 17, 6.3, 2114.3, 57599),
    "gui95r": Rates(2, 95, 9, 4.7, 12365.6, 70561),
    "gui96r": Rates(2, 96, 5, 4.7, 35941.1, 64471),
    "gui127r": Rates(2, 127, 9, 6.3, 8431.4, 36883),
    "gui184": Rates(3, 184, 33, 5.4, 163.0, 30849),
    "gui312": Rates(3, 312, 129, 5.5, 5.7, 6030),
    "gui448": Rates(3, 448, 513, 6.6, 0.4, 2273),
    "gui184r": Rates(3, 184, 33, 3.2, 262.0, 32495),
    "gui312r": Rates(3, 312, 129, 3.0, 10.0, 6066),
    "gui448r": Rates(3, 448, 513, 3.3, 0.8, 2329),
    "gui80a": Rates(4, 112, 5, 6.3, 25778.9, 44629),
    "gui80b": Rates(4, 120, 5, 4.7, 30333.1, 53124),
    "gui112a": Rates(4, 160, 5, 4.7, 16954.3, 38268),
    "gui112b": Rates(4, 176, 5, 4.7, 14501.2, 28385),
    "gui128a": Rates(4, 184, 5, 6.3, 11134.8, 22914),
    "gui128b": Rates(4, 190, 5, 4.7, 13009.0, 26303),
    "gui128c": Rates(4, 224, 5, 4.7, 10642.4, 17985),
    "gui192a": Rates(4, 252, 5, 9.4, 4602.0, 7138),
    "gui192b": Rates(4, 288, 5, 4.7, 6329.8, 10322),
    "gui192c": Rates(4, 304, 5, 4.6, 5864.6, 8989),
    "gui256a": Rates(4, 352, 5, 8.2, 1556.1, 3156),
    "gui256b": Rates(4, 368, 5, 6.3, 1984.9, 3891),
    "gui256c": Rates(4, 380, 5, 4.7, 2467.6, 5186),
}

# Section 2.3: the slow-down that it predicts for a signer that accepts at most so many roots.
SLOW_DOWNS = {1: 1.72, 2: 1.15, 3: 1.03}


class HashRatios(NamedTuple):
    """The time of evaluating as many equations as variables, over that of one SHA-3."""

    equations: int
    measured: float
    """By Table 8, with sequential hashes."""
    needed: float
    """By Table 9, for three iterations with the slightly more equations of WhiteGeMSS."""


HASH_RATIOS = {
    f"redgemss{level}": HashRatios(*EVALUATION_COSTS[level], needed)
    for level, needed in {128: 6, 192: 15.11, 256: 24}.items()
}


def case(name: str, row: Cycles | Rates, peer: Peer, goals: dict[str, float]) -> Case:
    # The attempts vary, so a round has as many messages as about a second allows.
    degree = row.degree
    messages = 512 if degree <= 33 else 48 if degree <= 129 else 16 if row.n < 256 else 8
    defines = {
        "PEER": peer.name,
        "IN_CYCLES": str(int(isinstance(row, Cycles))),
        "MESSAGES": str(messages),
        "ELEMENT_BYTES": str(ceil_div(row.n, 8)),
        **{f"THEIR_{what.upper()}": str(figure) for what, figure in row._asdict().items()},
    }
    return Case(name, goals, "hfe.c", defines, lambda: [peer], changes=Changes(NATIVE))


def gemss(name: str, row: Cycles) -> Case:
    goals = dict.fromkeys(("keypair", "sign", "verify"), NO_GOAL)
    if name in SIGN_GOALS:
        goals = {"keypair": 2, "sign": SIGN_GOALS[name], "verify": 1.5}
    return case(name, row, SUBMISSION if row.table == SUBMISSION_TABLE else MQSOFT, goals)


def signer_label(most_roots: int) -> str:
    return f"max_roots = {most_roots}"


def signers(name: str) -> Case:
    default = Changes("avx512")
    rivals = {
        signer_label(n): (name, replace(default, setting=signer_label(n), prefix=f"at_most_{n}"))
        for n in SLOW_DOWNS
    }
    return against(name, ["sign"], rivals, changes=default)


def evaluation(name: str, target: str) -> Case:
    defines = {"EQUATIONS": str(HASH_RATIOS[name].equations), "TARGET": target}
    peers = [Peer("SHA-3", "(one permutation, by fieldsmith)", ())]
    goals = {"verify": NO_GOAL}
    return Case(name, goals, "evaluation.c", defines, lambda: peers, changes=Changes(target))


def towers(name: str, target: str, *words: str) -> Case:
    rivals = {word: Changes(target).forcing("representation", word) for word in words}
    packed = Changes(target).forcing("representation", "packed")
    return own_programs.case(name, ["keypair", "sign"], packed, rivals)


GEMSS_CASES = [gemss(name, row) for name, row in CYCLES.items()]
GUI_CASES = [
    case(name, row, PAPER, dict.fromkeys(("sign", "sign_expanded", "verify"), NO_GOAL))
    for name, row in RATES.items()
]
SIGNERS = [signers("redgemss128"), signers("bluegemss128")]
EVALUATIONS = [evaluation(name, target) for name in HASH_RATIOS for target in ("avx2", "avx512")]
TOWERS = [
    towers("redgemss128_n176", "ssse3", "tower"),
    towers("redgemss128_n176", "avx2", "tower"),
    towers("redgemss128_n176", "avx512", "tower", "tower256"),
]
