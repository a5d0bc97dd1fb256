"""Adds an offset that many loads have in common to their pointer, once.

The loads at p + (a + x), p + (b + x) and p + (c + x) become q + a, q + b and q + c, with q = p + x.
The IR has no arithmetic on pointers, so only the allocator sees the result. There q is a buffer
whose number is that of the sum. Only buffers that nothing writes are moved so, because
`Address.may_overlap` knows nothing of q.
"""

from collections import Counter
from dataclasses import replace
from itertools import count

from ...ir import INDEX, Block, Buffer, Kernel, Loop, Node, Statement
from ...ir.program import walk
from ..rewriting import use_counts

_LEAST_SHARERS = 2


def share_bases(kernel: Kernel) -> Kernel:
    """The kernel must be scheduled, and keeps its order. It is the very same if nothing changed."""
    buffers = [param for param in kernel.params if isinstance(param, Buffer)]
    written = {buffer.group for buffer in buffers if buffer.role != "in"}
    unwritten = {buffer.id for buffer in buffers if buffer.group not in written}
    loads = Counter(
        (address.index_id, address.buffer)
        for node in kernel.nodes
        if (address := node.address)
        and address.index_id is not None
        and address.buffer.id in unwritten
    )
    if len(loads) < _LEAST_SHARERS:
        return kernel
    uses, constants = use_counts(kernel), kernel.constants()
    offsets = {index_id: buffer for (index_id, buffer), n in loads.items() if n == uses[index_id]}
    unused = count(1 + max(kernel.types()))

    def rewritten(block: Block) -> Block:
        own = {s.id: place for place, s in enumerate(block) if isinstance(s, Node)}
        sums: dict[int, tuple[Buffer, int, int]] = {}  # the part that is made last is shared
        for s in block:
            if isinstance(s, Node) and s.op == "add" and s.id in offsets:
                earlier, latest = sorted(s.args, key=lambda arg: own.get(arg, -1))
                if earlier not in constants and latest not in constants:
                    sums[s.id] = offsets[s.id], earlier, latest
            elif isinstance(s, Loop):  # a loop would have to keep both parts in registers
                for value in _read_in(s) if sums else ():
                    sums.pop(value, None)
        sharers = Counter((buffer, latest) for buffer, _, latest in sums.values())
        sums = {v: p for v, p in sums.items() if sharers[p[0], p[2]] >= _LEAST_SHARERS}
        bases: dict[tuple[Buffer, int], Buffer] = {}
        kept: list[Statement] = []
        for s in block:
            if isinstance(s, Loop):
                kept.append(s._replace(body=rewritten(s.body)))
            elif isinstance(s, Node) and s.op == "add" and s.id in sums:
                buffer, _, shared = sums[s.id]
                if (buffer, shared) not in bases:
                    base = bases[buffer, shared] = buffer._replace(id=next(unused))
                    kept.append(
                        Node(base.id, "add", INDEX, (buffer.id, shared), (64,), None, s.step)
                    )
            elif isinstance(s, Node) and s.address and s.address.index_id in sums:
                buffer, index_id, shared = sums[s.address.index_id]
                address = s.address._replace(buffer=bases[buffer, shared], index_id=index_id)
                kept.append(s._replace(address=address))
            else:
                kept.append(s)
        return tuple(kept)

    body = rewritten(kernel.body)
    return kernel if body == kernel.body else replace(kernel, body=body)


def _read_in(loop: Loop) -> set[int]:
    return {value for statement in walk(loop.body) for value in statement.reads}
