"""Gives a kernel a fingerprint that ignores its schedule, so that targets can share one proof.

Values are named by what they are made from. A load is also named by the stores before it that it
may see, and a store by those and by nothing else, since a load that it would spoil changes name.
"""

from collections.abc import Callable, Hashable
from hashlib import sha256

from ...ir import Address, Block, Buffer, Call, Kernel, Loop


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()


class _Names:
    def __init__(self, kernel: Kernel, callee: Callable[[str], Hashable]) -> None:
        self.callee = callee
        self.of = {one.id: _declared(i, one) for i, one in enumerate(kernel.params)}
        self.of |= {buffer.id: _declared(-1, buffer) for buffer in kernel.locals}

    def address(self, at: Address) -> object:
        index = None if at.index_id is None else self.of[at.index_id]
        return self.of[at.buffer.id], at.offset, index, at.size

    def block(self, block: Block, past: str) -> str:
        """Returns a name for all that the block does to memory, after the events named `past`."""
        stores: list[tuple[Address, str]] = []
        accesses: list[str] = []
        for statement in block:
            if isinstance(statement, Loop | Call):  # nothing is taken to commute with these
                past = self._control(statement, _digest(past, sorted(accesses)))
                stores, accesses = [], []
                continue
            node, at = statement, statement.address
            name = _digest(node.op, node.type.name, node.imm, [self.of[arg] for arg in node.args])
            if at is not None:
                seen = sorted(earlier for place, earlier in stores if place.may_overlap(at))
                name = _digest(name, self.address(at), past, seen)
                accesses.append(name)
                if node.op == "store":
                    stores.append((at, name))
            self.of[node.id] = name
        return _digest(past, sorted(accesses))

    def _control(self, statement: Loop | Call, past: str) -> str:
        if isinstance(statement, Call):
            args = [self.of[a] if isinstance(a, int) else self.address(a) for a in statement.args]
            name = _digest(past, self.callee(statement.callee.name), args)
            if statement.result is not None:
                self.of[statement.result] = name
            return name
        loop, variables = statement, statement.variables
        firsts = [(variable.type.name, self.of[variable.first]) for variable in variables]
        head = _digest(
            past, self.of[loop.stop], loop.stride, loop.predicate, loop.is_branch, firsts
        )
        self.of[loop.counter] = head
        self.of |= {variable.id: _digest(head, i) for i, variable in enumerate(variables)}
        body = self.block(loop.body, head)
        name = _digest(body, [self.of[variable.next] for variable in variables])
        self.of |= {variable.id: _digest(name, i) for i, variable in enumerate(variables)}
        return name


def _declared(position: int, one: object) -> str:
    if isinstance(one, Buffer):
        return _digest(position, *one[1:5], one.table and one.table.data)
    return _digest(position, getattr(one, "type", None))


def fingerprint(kernel: Kernel, callee: Callable[[str], Hashable]) -> str:
    """Kernels with equal fingerprints do the same. `callee` gives those of the kernels it calls."""
    names = _Names(kernel, callee)
    effects = names.block(kernel.body, _digest([names.of[param.id] for param in kernel.params]))
    return _digest(effects, None if kernel.result is None else names.of[kernel.result])
