"""Finds the kernels in which a store may partly overlap the same store of another trip.

GCC's predictive commoning takes such stores for equal or disjoint, and gives wrong code at -O2
(seen with GCC 12). The C of these kernels turns that one optimisation off.
"""

from math import gcd

from ...ir import INDEX, Call, Kernel, Loop, Node


def stores_may_straddle(kernel: Kernel) -> bool:
    """Tells whether some store may move from trip to trip by other than a multiple of its size."""
    constants = kernel.constants()
    moves: dict[int | None, int] = {}  # a divisor of each index's change; 0 if it has none
    for s in kernel.statements:
        if isinstance(s, Loop):
            moves[s.counter] = s.stride
            sums = {n.id: n.args for n in s.body if isinstance(n, Node) and n.op == "add"}
            for variable in s.variables:
                summand, step = sums.get(variable.next, (-1, -1))
                by = constants.get(step, 1) if summand == variable.id else 1
                moves[variable.id] = gcd(moves.get(variable.first, 0), by)
        elif isinstance(s, Call) and s.result is not None:
            moves[s.result] = 1
        elif isinstance(s, Node) and s.op == "store" and s.address:
            if moves.get(s.address.index_id, 0) % s.address.size:
                return True
        elif isinstance(s, Node) and s.type == INDEX:
            changes = [moves.get(value, 0) for value in s.reads]
            if s.op in ("add", "sub"):
                moves[s.id] = gcd(*changes)
            elif s.op == "shl":
                moves[s.id] = changes[0] << s.imm[1]
            elif s.op == "mul" and s.args[1] in constants:
                moves[s.id] = changes[0] * constants[s.args[1]]
            else:
                moves[s.id] = int(any(changes))
    return False
