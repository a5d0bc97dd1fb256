"""Tells whether a plan is short enough for straight code, from the code of its single steps."""

from collections.abc import Callable
from functools import lru_cache

from ...algebra.formula import Plan
from ...ir import Kernel
from ...passes import prepare
from ...targets import STACK_LIMIT, Target
from .calls import ElementPlaces

STRAIGHT_KERNELS = 3  # a formula may be as long as so many others, since it runs with few
_FRAME_BYTES = STACK_LIMIT // 2
_HELPER_BYTES, _COPIES = 16, 4  # as the printer of C bounds a frame


@lru_cache(maxsize=64)
def _measures(kernel: Kernel, target: Target) -> tuple[int, int]:
    """Returns a kernel's instructions, and the stack that they take in unoptimised C."""
    lowered, dialect, count, stack = prepare(kernel, target), target.dialect, 0, 0
    types = lowered.types()
    for node in lowered.nodes:
        instruction = None if node.op == "const" else target.instruction_in(node, types)
        if instruction and instruction.c:
            count += node.op != "load"
            stack += _HELPER_BYTES * instruction.c.count("OPAQUE")
            if dialect and dialect.wrapping and node.type.is_vector:
                spelled = dialect.types[node.type]
                stack += dialect.wrapping(instruction.c, spelled, spelled)[1] * node.type.size
    return count, stack


def fits_straight(
    plan: Plan, target: Target, held_size: int, step: Callable[[str], Kernel]
) -> bool:
    """`step` gives the kernel from memory to memory for "move", "mul" and "add"."""
    products = sum(len(one.pairs) for one in plan.steps if one.op == "products")
    additions = sum(len(one.operands) - 1 or 1 for one in plan.steps if one.op == "sum")
    moves = (plan.input_count + len(plan.outputs)) // 2
    measures = zip(*(_measures(step(name), target) for name in ("move", "mul", "add")), strict=True)
    length, stack = (
        moves * move + products * (product - move) + additions * max(1, addition - move)
        for move, product, addition in measures
    )
    stack += _COPIES * held_size * ElementPlaces(plan, own_form=True).most
    longest = STRAIGHT_KERNELS * target.cpu.straight_operations
    return bool(length <= longest and stack <= _FRAME_BYTES)
