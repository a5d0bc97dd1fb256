"""Proves the reduction of bytes of any length, by an invariant of Horner's rule.

Each element here is a sum of input bits and of an earlier total, with constant factors. The bytes
above the last whole chunk must give the first total, and a trip must turn a total t into
t 256^size plus the next chunk. The number of chunks is unknown, and each length of the rest is a
case of its own.
"""

from functools import partial
from typing import Any

from ...algebra.binary_field import BinaryField
from ...algebra.bitmatrix import ones
from ...algebra.odd_field import OddField
from ...ir import Call, Loop
from ...ir.operations import carryless
from .claims import Case, run_case
from .counts import set_variables
from .elements import ElementDomain, HeldField
from .executor import Program, Region, UnprovedError, View
from .helper_calls import Calls
from .indices import LONGEST, Affine
from .polynomials import UNKNOWN, Bits

_BOUNDS = LONGEST, LONGEST
_LONGEST_CHUNK = 64
_ONE, _TOTAL = 0, -1  # the keys of a sum that are no atoms

Sum = dict[int, int]  # the factor of each atom, as a number or a polynomial over GF(2)


class _Sums(ElementDomain):
    def __init__(self, held: HeldField, field: BinaryField | OddField) -> None:
        super().__init__(held, 1)
        self.is_binary = isinstance(field, BinaryField)
        self.modulus = field.modulus if isinstance(field, BinaryField) else held.p

    def _constant(self, value: int) -> int:
        while self.is_binary and (excess := value.bit_length() - self.modulus.bit_length()) >= 0:
            value ^= self.modulus << excess
        return value if self.is_binary else value % self.modulus

    def total(self, *terms: tuple[int, Sum]) -> Sum:
        found: Sum = {}
        for factor, term in terms:
            for key, c in term.items():
                old = found.get(key, 0)
                new = old ^ carryless(factor, c) if self.is_binary else old + factor * c
                found[key] = self._constant(new)
        return {key: c for key, c in found.items() if c}

    def number(self, bits: Bits) -> Sum:
        """Returns what little-endian bits stand for. In characteristic 2, each may be a XOR."""
        if UNKNOWN in bits or not (self.is_binary or all(bit.bit_count() < 2 for bit in bits)):
            raise UnprovedError("it converts bits that are not found to be the input's")
        return self.total(*((1 << i, dict.fromkeys(ones(bit), 1)) for i, bit in enumerate(bits)))

    def element(self, value: object, *options: Any) -> Sum | None:
        """Only kernels make elements here, so constant bytes are none."""
        return None if isinstance(value, int) else super().element(value, *options)

    def _result(self, operation: str, times: int, a: Any, b: Any) -> Sum:
        if operation == "add":
            return self.total((1, a), (1, b))
        if operation == "mul" and b.keys() <= {_ONE}:
            return self.total((b.get(_ONE, 0), a))
        raise UnprovedError("it does more than add, and multiply by constants")


class _Horner(Calls):
    """Only the bytes from `base` on may be read, counted from the least significant."""

    domain: _Sums

    def __init__(
        self, program: Program, domain: _Sums, size: int, rest: int, length: Affine | int, be: bool
    ) -> None:
        super().__init__(program, domain)
        self.size, self.length, self.is_big_endian = size, length, be
        self.r, self.source = Region("r", domain.size), Region("in", 0)
        self.rules |= {"from_bytes": self._from_bytes, "from_uint": self._from_uint}
        self.base, self.bits = length + -rest, domain.atoms.fresh(8 * rest, factors=False)
        self.expected = domain.number(self.bits)
        self.has_looped = False

    def _write(self, r: View, value: Sum) -> None:
        self.store(r, self.domain.size, self.domain.bytes_of(value), self.domain.size)

    def _from_uint(self, r: View, word: Any) -> None:
        if self.domain.is_binary:
            raise UnprovedError("it converts a word modulo 2")
        self._write(r, self.domain.number(self.domain.bits(word, 64)))

    def _from_bytes(self, r: View, source: View) -> None:
        field, size = self.domain.field, self.domain.field.encoded_size
        bits = list(self.domain.bits(self.load(source, size, size), 8 * size))
        while bits and bits[-1] == 0:
            bits.pop()
        most = sum(1 << i for i, bit in enumerate(bits) if bit)
        if most >= (self.domain.order if self.domain.is_binary else field.p):
            raise UnprovedError("it converts bytes that may be refused")
        self._write(r, self.domain.number(bits))

    def load(self, view: View, size: int, width: int, copies: int = 1) -> Any:
        if view.memory is not self.source:
            return super().load(view, size, width, copies)
        bits: Bits = []
        for at in (view.start + i for i in range(size)):
            i = (self.length + (at + 1) * -1 if self.is_big_endian else at) + self.base * -1
            if not isinstance(i, int) or i % 2**64 >= len(self.bits) // 8 or self.r.written:
                raise UnprovedError("it does not read the bytes a chunk at a time, from the top")
            bits += self.bits[8 * (i % 2**64) :][:8]
        return self.domain.bits(bits * copies, 8 * width)

    def _trip(self, loop: Loop, values: dict[int, Any]) -> None:
        own = dict(values)
        set_variables(loop, own, Affine(0, (1, 0), _BOUNDS))
        self.trip(loop, Affine(0, (loop.stride, 0), _BOUNDS), own)

    def loop(self, loop: Loop, values: dict[int, Any]) -> None:
        stop, domain = values[loop.stop], self.domain
        if loop.predicate or not isinstance(stop, Affine):
            super().loop(loop, values)
            return
        if self.has_looped or stop != Affine(1, (1, 1), _BOUNDS) * loop.stride:
            raise UnprovedError("no one loop takes a chunk a trip")
        self.has_looped, self.base = True, Affine(0, (0, self.size), _BOUNDS)
        self.bits = domain.atoms.fresh(8 * self.size, factors=False)
        before = {memory: list(memory.cells) for memory in self.scratch}
        places = (View(memory) for memory in self.scratch if memory.size == domain.size)
        totals = [view for view in places if self.element(view) == self.expected]
        self._trip(loop, values)
        kept = {
            memory: [a if a is b else None for a, b in zip(memory.cells, cells, strict=True)]
            for memory, cells in before.items()
        }
        totals = [view for view in totals if None in kept[view.memory]]
        if len(totals) != 1:
            raise UnprovedError("no one total starts from the top bytes")

        def assume() -> None:
            for memory, cells in kept.items():
                memory.cells = list(cells)
            self._write(totals[0], {_TOTAL: 1})

        assume()
        self._trip(loop, values)
        pairs = (pair for m, cells in kept.items() for pair in zip(cells, m.cells, strict=True))
        if self.r.written or any(old and old is not new for old, new in pairs):
            raise UnprovedError("a trip writes more than the first did")
        step = domain.total((256**self.size, {_TOTAL: 1}), (1, domain.number(self.bits)))
        if self.element(totals[0]) != step:
            raise UnprovedError("a trip is not found to be a step of Horner's rule")
        assume()
        self.bits, self.expected = [], {_TOTAL: 1}
        set_variables(loop, values, Affine(1, (1, 1), _BOUNDS))

    def check(self, _: object) -> None:
        is_whole = self.has_looped or isinstance(self.length, int)
        if not is_whole or self.element(View(self.r)) != self.expected:
            raise UnprovedError("r is not found to be the total")


def _chunk_size(program: Program, name: str) -> int:
    """Guesses it from the last loop that calls a kernel."""
    loops = (loop for loop in program.kernel(name).loops if not loop.is_branch)
    strides = [loop.stride for loop in loops if any(isinstance(s, Call) for s in loop.body)]
    if not strides or strides[-1] > _LONGEST_CHUNK:
        raise UnprovedError("no loop takes a chunk a trip")
    return strides[-1]


def prove_reduction(
    program: Program, name: str, held: HeldField, field: BinaryField | OddField
) -> None:
    size = _chunk_size(program, name)

    def make(rest: int, length: Affine | int) -> Case:
        run = _Horner(program, _Sums(held, field), size, rest, length, name.endswith("_be"))
        return Case(run.domain, [run.r, run.source, length], run.check, executor=run)

    for rest in range(size):
        for length in (rest, Affine(size + rest, (size, size), _BOUNDS)):
            run_case(program, name, partial(make, rest, length))
