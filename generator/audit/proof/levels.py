"""Proves `gamma` for every k of 32 bits: the small ones one by one, and the others all at once.

For a large k, only 2^k modulo the degree matters. The loop that finds it asks for each bit of k
once. Both answers are followed, and runs that reach the same state go on as one.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ...ir import Loop, Node
from ...ir.program import written_by
from .claims import Case, run_case
from .elements import ElementDomain, HeldField
from .executor import Executor, Program, Region, UnprovedError, used_by
from .indices import Affine

_ALL_BITS = 2**32 - 1
_REGISTER = object()  # holds k in its low half, and anything in the other


class _State(NamedTuple):
    variables: tuple[int, ...]
    asked: int  # the bits of k that are decided
    times: int  # 2 to the sum of those that are set, modulo the degree


class _UndecidedError(Exception):
    """The trip must be run again for each value of this bit of k."""

    def __init__(self, bit: int) -> None:
        self.bit = bit


class _Levels(Executor):
    """The first run fills `ends` with the states that the loop may end in, and each takes one."""

    def __init__(
        self, program: Program, domain: ElementDomain, k: Affine | int, ends: list[_State]
    ) -> None:
        super().__init__(program, domain)
        self.k, self.degree, self.ends = k, domain.field.degree, ends
        self.times = pow(2, k, self.degree) if isinstance(k, int) else None
        self._k_bits = domain.atoms.fresh(32) + [0] * 32
        self._bits: dict[int, int] | None = None  # those that the trip under way has asked for

    def operate(self, node: Node, args: list[Any]) -> Any:
        constants = [arg for arg in args if isinstance(arg, int)]
        if _REGISTER in args:
            return self.k if node.op == "and" and constants == [_ALL_BITS] else None
        if isinstance(self.k, int) or node.op not in ("shr", "shrv", "and", "xor", "select"):
            return super().operate(node, args)
        result = super().operate(node, [self._k_bits if arg == self.k else arg for arg in args])
        if (
            self._bits is None
            or (node.op, constants) != ("and", [1])
            or not isinstance(result, list)
        ):
            return result
        if result[0] not in self._k_bits[:32] or any(result[1:]):
            return result
        if (bit := self._k_bits.index(result[0])) not in self._bits:
            raise _UndecidedError(bit)
        return self._bits[bit]

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        reads_k = any(isinstance(values.get(v), Affine | list) for v in used_by(loop))
        if loop.predicate or not reads_k:
            super().loop(loop, values)
            return
        if (
            self.times is not None
            or written_by(loop.body)
            or not isinstance(values[loop.stop], int)
        ):
            raise UnprovedError("no one loop reads the bits of k")
        if not self.ends:
            states = {_State(tuple(values[v.first] for v in loop.variables), 0, 1 % self.degree)}
            for counter in loop.counters(values):
                states = {new for old in states for new in self._next(loop, counter, values, old)}
            self.ends += sorted(states)
        variables, asked, self.times = self.ends.pop()
        if asked != _ALL_BITS:
            raise UnprovedError("it leaves out some bits of k")
        values.update(zip((v.id for v in loop.variables), variables, strict=True))

    def _next(
        self, loop: Loop, counter: int, values: dict[int, Any], state: _State
    ) -> Iterator[_State]:
        ids = [variable.id for variable in loop.variables]
        waiting: list[dict[int, int]] = [{}]
        while waiting:
            bits = self._bits = waiting.pop()
            values.update(zip(ids, state.variables, strict=True))
            try:
                self.trip(loop, counter, values)
            except _UndecidedError as error:
                waiting += [bits | {error.bit: value} for value in (0, 1)]
                continue
            self._bits, variables = None, tuple(values[i] for i in ids)
            asked, ones = sum(1 << bit for bit in bits), sum(bits[bit] << bit for bit in bits)
            if asked & state.asked or not all(isinstance(value, int) for value in variables):
                raise UnprovedError("its loop does not take each bit of k once")
            times = state.times * pow(2, ones, self.degree) % self.degree
            yield _State(variables, state.asked | asked, times)


def prove_gamma(program: Program, name: str, field: HeldField) -> None:
    ends: list[_State] = []

    def make(k: Affine | int) -> Case:
        domain, r = ElementDomain(field, 1), Region("r", field.layout.size)
        (a,), executor = domain.unknowns, _Levels(program, domain, k, ends)

        def check(_: object) -> None:
            if executor.times is None and field.degree > 1:
                raise UnprovedError("it is not found to read a large k")
            domain.expect(r, [domain.frobenius(a, executor.times or 0)])

        return Case(domain, [r, domain.holding("a", [a]), _REGISTER], check, executor=executor)

    small = field.degree.bit_length()
    for k in range(small):
        run_case(program, name, partial(make, k))
    large = partial(make, Affine(small, (1, 0), (_ALL_BITS - small, 0)))
    run_case(program, name, large)
    while ends:
        run_case(program, name, large)
