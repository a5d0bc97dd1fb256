"""Takes the roots out of a polynomial F one at a time, by tests that are the same for every F.

A *test* is a polynomial modulo F that is 0 at about half of all elements. A set of roots is held as
a sequence whose term i is the sum of w r^i over its roots r, with weights w that are not 0. The
coefficients of a test combine neighbouring terms into a sequence with the weights w test(r). So the
test drops roots without a gcd, and without changing any length. Once all tests have run, the roots
that are left agree in all of them. If that is one root, it is the ratio of the terms.
"""

import hashlib
from functools import cached_property
from itertools import count
from typing import NamedTuple

from ....contracts import AllRoots
from ....fields import Field
from ....ir import W64, Index, Kernel, Table, Value
from ..ordering import sort
from .calls import ElementCalls, Vector
from .steps import Steps

_CHARACTERS = 80  # two roots of an odd field agree in that many tests with a chance of 2^-80


def _shifts(field: Field) -> tuple[bytes, ...]:
    """Returns the encodings of 0 and other distinct elements, which look random."""
    p, size = field.characteristic, field.encoded_size // field.degree
    found, seeds = {bytes(field.encoded_size): None}, count()

    def coefficient() -> bytes:
        digest = hashlib.shake_128(b"roots %d" % next(seeds)).digest(size + 16)
        return (int.from_bytes(digest, "little") % p).to_bytes(size, "little")

    while len(found) < min(_CHARACTERS, field.algebra.order):
        found[b"".join(coefficient() for _ in range(field.degree))] = None
    return tuple(found)


class _Work(NamedTuple):
    """These are the parts of the work space. Each is followed by the next."""

    f: Vector
    tail: Vector
    power: Vector  # and later the sequence
    constants: Vector  # one for each test
    spare: Vector
    rows: Vector


class ConstantTimeRoots:
    """Offers the kernel `find`, for any degree."""

    def __init__(self, field: Field) -> None:
        self.field, self.is_binary = field, field.characteristic == 2
        shifts = () if self.is_binary else _shifts(field)
        self.tests = len(shifts) or field.degree
        self.contract = AllRoots(field.algebra, shifts)
        self._steps = Steps(field, self.tests)

    @property
    def _lengths(self) -> list[tuple[int, int]]:
        """Each part of `_Work` has c + s degree elements, for its pair (c, s)."""
        tests = self.tests
        spare, rows = (0, tests) if self.is_binary else (2 * tests, 2 * tests)
        return [(1, 1), (0, 1), (0, 2), (tests, 0), (spare, 4), (0, rows)]

    @property
    def work_bytes(self) -> tuple[int, int]:
        """A call needs c + s degree bytes of work space, for this pair (c, s)."""
        least, each = (sum(column) * self.field.size for column in zip(*self._lengths, strict=True))
        return least, each

    def _traces(self, call: ElementCalls, work: _Work, degree: Index) -> None:
        """Makes the tests Tr(b X) for a basis of elements b, and sets `power` to X^q - X."""
        k, size = call.k, self.field.encoded_size
        data = b"".join(bytes(size) + bytes([1 << bit]) for bit in range(8)) + bytes(size)
        bits = k.table(Table("roots_bits", data, "It contains each encoding with one bit set."))
        for j in k.loop(self.tests):
            call("from_bytes", work.constants[j], bits + ((j & 7) * (size + 1) + size - (j >> 3)))
        for i in k.loop(degree):
            call("sub_many", work.rows[i], work.constants[0], work.constants[0], self.tests)
            call("from_uint", work.power[i], i.equals(1).bit())
        for _ in k.loop(self.tests):
            places = work.rows, work.constants, work.power, work.tail
            k.call(self._steps.conjugate, *(place.start for place in places), degree)
        call("sub", work.power[1], work.power[1], call.element("one"))

    def _characters(self, call: ElementCalls, work: _Work, degree: Index) -> None:
        """Makes the tests (X + c)^((q - 1) / 2) - 1, and sets `power` to X^(q - 1) - 1."""
        k, size, steps, one = call.k, self.field.encoded_size, self._steps, call.element("one")
        rows, shifts, tail, spare = work.rows, work.constants, work.tail.start, work.spare.start
        data = b"".join(self.contract.shifts)
        encodings = k.table(Table("roots_shifts", data, "The encoding of each test's c."))
        for j in k.loop(self.tests):
            call("from_bytes", shifts[j], encodings + j * size)
        call.copy(call.vector(rows[0]), shifts, self.tests)
        call.fill(call.vector(rows[1]), 1, self.tests)
        for i in k.loop(degree - 2):
            call("sub_many", rows[i + 2], rows[0], rows[0], self.tests)
        digits = bytes(map(int, f"{self.field.algebra.order // 2:b}"))
        exponent = k.table(Table("roots_exponent", digits, "The bits of (q - 1) / 2."))
        for i in k.loop(len(digits) - 1):
            k.call(steps.square, rows.start, tail, spare, degree, self.tests)
            with k.when((exponent + i + 1).load_index(1).differs(0)):
                k.call(steps.times_linear, rows.start, shifts.start, tail, degree)
        call.copy(work.power, rows, degree)  # the first test has c = 0
        k.call(steps.square, work.power.start, tail, spare, degree, 1)
        call("sub", work.power[0], work.power[0], one)
        for j in k.loop(self.tests):
            call("sub", rows.start + j * call.size, rows.start + j * call.size, one)

    def _take_roots(
        self, call: ElementCalls, roots: Vector, terms: Vector, work: _Work, degree: Index
    ) -> tuple[Value, Value]:
        """Returns their number, and the flag that each was alone in the end."""
        k, rows, tail = call.k, work.rows.start, work.tail.start
        state = k.variables(k.const(W64, 0), k.const(W64, 1))
        for done in k.loop(degree, state):
            left = degree - done
            state[0] = state.values[0] + (k.call_value(self._steps.is_zero, terms.start, left) ^ 1)
            places = roots[done], terms.start, rows, tail, work.spare.start
            state[1] = state.values[1] & k.call_value(self._steps.isolate, *places, left)
            with k.when(left > 1):
                k.call(self._steps.deflate, terms.start, rows, tail, roots[done], left)
        return state.values[0], state.values[1]

    @cached_property
    def find(self) -> Kernel:
        """The kernel (roots, f, work, degree)."""
        call, steps = ElementCalls(self.field, self.contract), self._steps
        k, roots = call.k, call.vector(call.k.output("roots", None))
        given, rest = call.vector(k.input("f", None, roots.start)), call.updates("work")
        degree, parts = k.count("degree"), []
        for least, each in self._lengths:
            parts.append(rest)
            rest = rest.after(least + each * degree)
        work = _Work(*parts)._replace(rows=call.vector(parts[-1].start, self.tests))
        f, tail = work.f.start, work.tail.start
        call("from_uint", call.element("one"), 1)
        call.copy(work.f, given, degree + 1)
        has_root_0 = call.equal(f, call.zero)
        is_zero = k.call_value(steps.monic, tail, f, degree)
        with k.when(degree > 1):
            with k.step("the tests"):
                (self._traces if self.is_binary else self._characters)(call, work, degree)
            with k.step("keep each root once, and no other factor but X"):
                k.call(steps.common_factor, f, work.power.start, work.spare.start, degree)
                k.call(steps.monic, tail, f, degree)
        terms = work.power.after(degree)
        with k.step("a sequence of all roots"), k.when(degree > 0):
            for i in k.loop(degree):
                call("from_uint", work.power[i], i.equals(degree - 1).bit())
            call.extend(work.power, work.tail, degree, degree)  # and these terms lack the root 0
            call("add", work.spare[0], terms[0], call.element("one"))
            call("select", terms[0], terms[0], work.spare[0], has_root_0)
        with k.step("one root at a time"):
            found, are_apart = self._take_roots(call, roots, terms, work, degree)
        sort(self.field, roots.start, degree, found)
        has_failed = is_zero | (are_apart ^ 1)
        for i in k.loop(degree):
            call("select", roots[i], roots[i], call.zero, has_failed)
        result = (-are_apart).select(found, k.const(W64, AllRoots.NOT_SEPARATED))
        return k.finish((-is_zero).select(k.const(W64, AllRoots.ZERO_POLYNOMIAL), result))
