"""Unrolls short loops whose length is known, since counting takes a large share of their time.

The copies of a body share its index values: what an address gains on each trip joins its offset.
"""

from ...algebra.integers import ceil_div
from ...ir import INDEX, Kernel, Loop, Node, Statement
from ...targets import Target
from ..lower.carries import has_chains
from ..rewriting import Rewriter
from .indexes import growth, straight_body

_WHOLE = 128  # nodes: a loop that is no longer than this when unrolled disappears
_SHORT = 20  # a longer body stays as it is
_BODY = 40  # the most that the copies in one trip may come to


def unroll_loops(kernel: Kernel, target: Target) -> Kernel:
    return _Unroller(kernel).run() if kernel.loops and not has_chains(kernel) else kernel


class _Unroller(Rewriter):
    def loop(self, loop: Loop) -> list[Statement]:
        loop = self.rewritten(loop)
        nodes = straight_body(loop)
        trips = ceil_div(self.constants.get(loop.stop, 0), loop.stride)
        if loop.predicate or not nodes or not trips:
            return [loop]
        steps = growth(loop, self.constants)
        size = sum(node.id not in steps for node in nodes)
        if size <= _SHORT and trips * size <= _WHOLE:
            zero = self.index(0)
            firsts = {variable.id: variable.first for variable in loop.variables}
            body, lasts = self.copies(loop, steps, {loop.counter: zero.id, **firsts}, trips)
            self.replaced.update(lasts)
            return [zero, *body]
        copies = max(n for n in (1, 2, 3, 4, 5) if n == 1 or (trips % n == 0 and n * size <= _BODY))
        if size > _SHORT or copies == 1:
            return [loop]
        body, lasts = self.copies(loop, steps, {}, copies)
        variables = tuple(variable._replace(next=lasts[variable.id]) for variable in loop.variables)
        return [loop._replace(stride=copies * loop.stride, variables=variables, body=tuple(body))]

    def copies(
        self, loop: Loop, steps: dict[int, int], values: dict[int, int], count: int
    ) -> tuple[list[Node], dict[int, int]]:
        """Returns the body `count` times over, and what each loop variable is after that.

        `values` says what stands for the counter and the loop variables on the first trip.
        """
        body: list[Node] = []

        def value(old: int, trip: int) -> int:
            if not trip * steps.get(old, 0):
                return values.get(old, old)
            body.append(self.index(trip * steps[old]))
            body.append(self.new(Node(0, "add", INDEX, (values.get(old, old), body[-1].id), (64,))))
            return body[-1].id

        lasts: dict[int, int] = {}
        for trip in range(count):
            for node in straight_body(loop):
                if trip and node.id in steps:
                    continue
                address = node.address
                if address and address.index_id is not None:
                    offset = address.offset + trip * steps.get(address.index_id, 0)
                    address = address._replace(offset=offset, index_id=value(address.index_id, 0))
                args = tuple(value(arg, trip) for arg in node.args)
                body.append(self.new(node._replace(args=args, address=address)))
                values[node.id] = body[-1].id
            lasts = {variable.id: value(variable.next, trip) for variable in loop.variables}
            values.update(lasts)
        return body, lasts
