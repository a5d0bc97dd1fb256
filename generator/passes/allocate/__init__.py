"""Allocates registers in one sweep over a scheduled kernel.

When registers run out, it evicts by Belady's rule: the value whose next use is furthest. It folds
memory operands into instructions, and rematerialises inputs and constants instead of spilling them.
Nothing here is trusted: `check_allocation` replays the result.

`places` tracks where the values are. `operations`, `carries`, `calls` and `loops` each decide where
one kind of statement wants them.
"""

from ...ir import Block, Call, Kernel, Loop, Node
from ...ir.operations import CHAINED
from ...targets import Instruction, Target
from ..liveness import Liveness
from .calls import allocate_call
from .carries import ChainAllocator
from .code import Allocation, Deferred, Register
from .loops import LoopAllocator
from .operations import OperationAllocator
from .places import RegisterPlacement, Timeline


def allocate(kernel: Kernel, target: Target) -> Allocation:
    """The kernel must be lowered for the target and simplified."""
    assert target.assembly is not None
    abi, time = target.assembly.abi, Timeline(Liveness(kernel))
    places = RegisterPlacement(kernel, target, time)
    operations, loops = OperationAllocator(places, target), LoopAllocator(places, kernel)
    chains = ChainAllocator(places, kernel, target)

    def instruction(node: Node) -> Instruction:
        found = target.instruction_in(node, places.types)
        if found is None:
            raise ValueError(f"{node.op} on {node.type.name} was not lowered")
        return found

    def tick() -> None:
        time.now += 1
        places.locked = set()

    def sweep(block: Block) -> None:
        for statement in block:
            tick()
            if isinstance(statement, Loop):
                with loops.inside(statement):
                    sweep(statement.body)
                    tick()
            elif isinstance(statement, Call):
                allocate_call(places, statement)
            elif statement.op == "store":
                operations.store(statement, instruction(statement))
            elif statement.address is not None:
                operations.load(statement, instruction(statement))
            elif statement.op == "const":
                places.code.append(Deferred(statement))
            elif statement.op in CHAINED:
                chains.link(statement, instruction(statement))
            else:
                operations.compute(statement, instruction(statement))

    for param, name in zip(kernel.params, abi.arguments[: len(kernel.params)], strict=True):
        places.bind(param.id, Register(name))
    places.retire([param.id for param in kernel.params])
    sweep(kernel.body)
    if kernel.result is not None:
        tick()
        places.move_into(Register(abi.result), kernel.result, places.source(kernel.result))
    return Allocation(kernel, tuple(places.code), places.slots.counts)
