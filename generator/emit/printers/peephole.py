"""Last touches to x86 text, which change how fast it is fetched and not what it computes."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from ...passes.allocate.code import Action, Compute, Invoke, LoopEnd, LoopStart, Move
from ...targets import Cpu

_WHOLE = r"r[a-d]x|r[sd]i|r\d+"
_COPY = re.compile(f"mov ({_WHOLE}), ({_WHOLE})")
_UPDATE = re.compile(rf"(add|imul) ({_WHOLE}), ({_WHOLE}|-?\d+)")
_CARRY_READERS = ("adc", "adox", "sbb", "cmovc")


def fused(lines: Iterable[str]) -> list[str]:
    """Drops copies of a register to itself, and joins a copy with the sum or product after it."""
    given = list(lines)
    chains = any(line.startswith(_CARRY_READERS) for line in given)  # lea gives them no carry
    kept: list[str] = []
    for line, following in pairwise([*given, ""]):
        if (copy := _COPY.fullmatch(line)) and copy[1] == copy[2]:
            continue
        counting = following.startswith("cmp")  # a loop ends in one way, which `verify` knows
        update = not counting and _UPDATE.fullmatch(line)
        if update and kept and (copy := _COPY.fullmatch(kept[-1])):
            (mnemonic, to, other), source = update.groups(), copy[2]
            if to == copy[1] != other and mnemonic == "add" and not chains:
                kept[-1] = f"lea {to}, [{source} + {other}]".replace("+ -", "- ")
                continue
            if to == copy[1] and mnemonic == "imul" and other[0] != "r":
                kept[-1] = f"imul {to}, {source}, {other}"
                continue
        kept.append(line)
    return kept


def short_loops(code: Sequence[Action], cpu: Cpu) -> set[int]:
    """Returns the counters of the innermost loops that one more fetch a trip would slow."""
    found, length = set(), cpu.short_loop
    for action in code:
        if isinstance(action, LoopEnd) and action.start.loop.is_branch:
            continue
        if isinstance(action, LoopStart):
            length = length + 1 if action.loop.is_branch else 0
        elif isinstance(action, Move | Compute):
            length += 1
        elif isinstance(action, LoopEnd | Invoke):
            if isinstance(action, LoopEnd) and length < cpu.short_loop:
                found.add(action.start.loop.counter)
            length = cpu.short_loop
    return found
