"""Lists the instructions that only earlier releases printed, so that `diff` can read them.

`verify` never accepts these: each was replaced because its time could depend on its operands.
"""

from ...ir import INDEX, W64, Node, Type
from ...targets import Instruction, Target

_Listed = tuple[Node, Type | None, Instruction]


def _scalar(op: str, kind: Type, c: str) -> _Listed:
    return Node(0, op, kind, imm=(64,)), kind, Instruction(c)


def readable_instructions(target: Target, with_retired: bool) -> list[_Listed]:
    """Lists the target's instructions, and then if asked those of version 0.1.0."""
    if not with_retired:
        return target.instructions()
    popcount = Instruction("(uint64_t)_mm_popcnt_u64({0})", "popcnt {d}, {0}", fold=0)
    retired = [
        _scalar("mul", W64, "OPAQUE({0}) * OPAQUE({1})"),
        _scalar("mul", INDEX, "{0} * {1}"),
        _scalar("shl", W64, "{0} << {n}"),
        _scalar("shlv", W64, "{0} << {1}"),
        _scalar("shrv", W64, "{0} >> {1}"),
        (Node(0, "popcount", W64), W64, popcount),
    ]
    return [*target.instructions(), *retired]
