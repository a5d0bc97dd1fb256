"""The algorithm that `roots_of_degree` is shown to be, on lists of whole elements.

It runs on unknowns for the proof, and on a field's elements in the tests. Polynomials have their
lowest coefficient first, and the modulus F is X^d less the polynomial `tail`. That the algorithm
finds the roots rests on these facts of mathematics, which are trusted:

1. X^q - X is the product of X - r over all r in the field, and X^(q - 1) - 1 over all but 0.
2. 2d - 1 division steps on polynomials of degrees d and below leave their gcd (Bernstein and Yang).
3. Let F be a power of X times distinct factors X - r. From term d on, the sequence that starts with
   d - 1 zeros and a 1, and has the recurrence F, is a sum of w r^i over the r != 0, with no w = 0.
4. If such a sum has at most d roots r, and its first d terms are 0, then every w is (Vandermonde).
5. In characteristic 2, two elements differ in Tr(b X) for some b of any basis.

`narrow` keeps some of the roots whatever the test, so in an odd field the tests decide only whether
the result is the roots or the error.

A step gets the degree d and the width w of a row. Row i has coefficient i of each of w polynomials.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ....contracts import AllRoots, RootStepName
from .lists import (
    Count,
    Element,
    ElementList,
    ListMachine,
    ListState,
    ListVariable,
    LoopWord,
    repeated,
)


class StepResults(NamedTuple):
    lists: Sequence[ElementList]  # one for each argument
    flag: int | None


class RootMachine(ListMachine, Protocol):
    def decoded(self, encodings: Sequence[bytes]) -> ElementList: ...
    def has_bit(self, bits: bytes, i: Count) -> bool: ...

    def exceeds(self, a: Element, b: Element) -> bool:
        """Tells whether a has the greater encoding."""

    def step(
        self, name: RootStepName, degree: Count, width: int, inputs: Sequence[ElementList]
    ) -> StepResults:
        """Runs the rule in STEPS on arrays of its own, each of which starts with its input."""


def _step(m: RootMachine, name: RootStepName, d: Count, w: int, *places: ListVariable) -> int:
    """Runs a step and returns its flag, or 0. The places leave out its spare array."""
    arguments = STEPS[name].arguments(d, w)
    inputs = [place[: one.reads] for place, one in zip(places, arguments, strict=False)]
    inputs += [repeated(None, 0)] * (len(arguments) - len(places))
    results = m.step(name, d, w, inputs)
    for place, argument, values in zip(places, arguments, results.lists, strict=False):
        if not argument.is_kept:
            place.part(0, argument.room).forget()
            place[:] = values
    return results.flag or 0


def _row(i: Count, w: int) -> slice:
    return slice(i * w, (i + 1) * w)


def _column(rows: ElementList, j: Count, w: int) -> ElementList:
    return ElementList(rows.length // w, lambda i: rows[i * w + j])


def _multiples(row: ElementList, factors: ElementList, w: int) -> ElementList:
    """Returns the rows that are one row times each of the factors."""
    return ElementList(factors.length * w, lambda at: factors[at // w] * row[at % w])


def _monomial(m: RootMachine, exponent: Count, length: Count) -> ElementList:
    return ElementList(length, lambda i: m.one if exponent <= i <= exponent else m.zero)


def _extend(m: RootMachine, terms: ListVariable, tail: ElementList, count: Count) -> None:
    """Appends terms to the first d of a sequence, by its recurrence."""
    d = tail.length
    for i in m.loop(count, lambda done: [terms.part(0, d + done)]):
        terms[d + i] = m.dot(tail, terms[i : i + d])


def _reduce_row(m: RootMachine, rows: ListVariable, top: Count, tail: ElementList, w: int) -> None:
    """Replaces X^top by X^(top - d) tail."""
    start = (top - tail.length) * w
    m.fill(rows.gets(rows[start : top * w] + _multiples(rows[_row(top, w)], tail, w), start, w))


def is_zero(m: RootMachine, d: Count, w: int, values: ListVariable) -> int:
    flag = LoopWord(1)
    for i in m.loop(d, words=[flag]):
        flag.value &= m.is_zero(values[i])
    return int(flag.value)


def monic(m: RootMachine, d: Count, w: int, tail: ListVariable, f: ListVariable) -> int:
    for _ in m.loop(d, [f]):
        is_short = m.is_zero(f[d])
        m.fill(f.gets(f[:d] if is_short else f[1:], at=1), downwards=True)
        if is_short:
            f[0] = m.zero
    m.fill(tail.gets(f[:d] * m.keep("factor", -m.inverse(f[d]))))
    return int(m.is_zero(f[d]))


def common_factor(
    m: RootMachine, d: Count, w: int, f: ListVariable, h: ListVariable, spare: ListVariable
) -> None:
    g, cancelled = spare.part(0, d + 1), spare.part(d + 1, d)
    g[0], delta = m.zero, LoopWord(1, lambda done: (-done, done + 1))
    m.fill(g.gets(h[:], at=1))
    for _ in m.loop(2 * d - 1, [f, g], [delta]):
        cancelled[:] = g[:d] * f[d] - f[:d] * g[d]
        swap = delta.value > 0 and not m.is_zero(g[d])
        delta.value = 1 - delta.value if swap else 1 + delta.value
        m.fill(f.gets(g[:] if swap else f[:]))
        m.fill(g.gets(cancelled[:], at=1))


def conjugate(m: RootMachine, d: Count, w: int, *places: ListVariable) -> None:
    rows, basis, power, tail = places
    squares = power[:d] * power[:d]
    spread = ElementList(2 * d, lambda i: m.zero if i % 2 > 0 else squares[i // 2])
    added = rows[:] + _multiples(basis[:], power[:d], w)
    m.fill(rows.gets(added, width=w), power.gets(spread, width=2), downwards=True)
    for done in m.loop(d - 1, [power]):
        top = 2 * d - 2 - done
        power[top - d : top] += tail[:] * power[top]
    basis[:] *= basis[:]


def square(
    m: RootMachine, d: Count, w: int, rows: ListVariable, tail: ListVariable, spare: ListVariable
) -> None:
    f, total = rows[: d * w], spare.part(0, w)

    def state(done: Count) -> ListState:
        left = 2 * d - 1 - done
        return rows.gets(f[: min(d, left) * w]), rows.part(left * w, done * w)

    for done in m.loop(2 * d - 1, state):
        top = 2 * d - 2 - done
        first, total[:] = max(0, top + 1 - d), repeated(m.zero, w)
        for i in m.loop((top + 1) // 2 - first, [total]):
            total[:] += f[_row(first + i, w)] * f[_row(top - first - i, w)]
        middle = m.zero if top % 2 > 0 else f[_row(top // 2, w)] * f[_row(top // 2, w)]
        rows[_row(top, w)] = total[:] + total[:] + middle
    for done in m.loop(d - 1, [rows.part(0, (2 * d - 1) * w)]):
        _reduce_row(m, rows, 2 * d - 2 - done, tail[:], w)


def times_linear(
    m: RootMachine, d: Count, w: int, rows: ListVariable, shifts: ListVariable, tail: ListVariable
) -> None:
    rows[_row(d, w)] = repeated(m.zero, w)
    for done in m.loop(d, [rows]):
        i = d - 1 - done
        rows[_row(i + 1, w)] += rows[_row(i, w)]
        rows[_row(i, w)] *= shifts[:]
    _reduce_row(m, rows, d, tail[:], w)


def narrow(m: RootMachine, d: Count, w: int, *places: ListVariable) -> None:
    terms, test, tail, product = places
    _extend(m, terms, tail[:], d - 1)
    for i in m.loop(d, lambda done: [product.part(0, done)]):
        product[i] = m.dot(test[:], terms[i : i + d])
    m.fill(terms.gets(terms[:d] if _step(m, "is_zero", d, w, product) else product[:]))


def isolate(m: RootMachine, d: Count, w: int, *places: ListVariable) -> int:
    root, terms, rows, tail, spare = places
    kept, errors, test = spare.part(0, 2 * d), spare.part(2 * d, d), spare.part(3 * d, d)
    m.fill(kept.gets(terms[:]))
    for j in m.loop(m.at_run_time(w if d > 1 else 0), [kept.part(0, d)]):
        m.fill(test.gets(_column(rows[:], j, w)))
        _step(m, "narrow", d, w, kept, test, tail)
    _extend(m, kept, tail[:], 1)
    root[0] = kept[1] * m.inverse(kept[0])
    m.fill(errors.gets(kept[:d] * root[0] - kept[1 : d + 1]))
    return _step(m, "is_zero", d, w, errors)


def deflate(m: RootMachine, d: Count, w: int, *places: ListVariable) -> None:
    terms, rows, tail, root = places
    m.fill(terms.gets(terms[1:] - terms[: d - 1] * root[0]))
    tail[d - 1] -= root[0]
    for done in m.loop(d - 2, [tail]):  # Horner's rule, which leaves the quotient from entry 1 on
        tail[d - 2 - done] += root[0] * tail[d - 1 - done]
    m.fill(tail.gets(tail[1:]))
    _reduce_row(m, rows, d - 1, tail[: d - 1], w)


class Argument(NamedTuple):
    """A step may use `room` elements of a buffer. It reads the first ones, and gives the first."""

    room: Count
    reads: Count = 0
    gives: Count = 0
    is_kept: bool = False


def _read(count: Count) -> Argument:
    return Argument(count, reads=count, is_kept=True)


def _updated(count: Count, more: Count = 0) -> Argument:
    return Argument(count + more, count, count)


class StepRule(NamedTuple):
    rule: Callable[..., int | None]
    arguments: Callable[[Count, int], Sequence[Argument]]  # for a degree, and the width of a row
    least_degree: int = 2
    has_flag: bool = False
    takes_width: bool = False

    def counts(self, degree: Count, width: int) -> list[Count]:
        """Returns what its kernel takes after the buffers."""
        return [degree, width] if self.takes_width else [degree]

    def widths(self, tests: int) -> list[int]:
        """Returns the widths for which it is proved."""
        return [1, tests] if self.takes_width else [tests]


STEPS: dict[RootStepName, StepRule] = {
    "is_zero": StepRule(is_zero, lambda d, _: [_read(d)], 1, True),
    "monic": StepRule(monic, lambda d, _: [Argument(d, gives=d), _updated(d + 1)], 0, True),
    "common_factor": StepRule(
        common_factor, lambda d, _: [_updated(d + 1), _read(d), Argument(2 * d + 1)]
    ),
    "conjugate": StepRule(
        conjugate, lambda d, w: [_updated(d * w), _updated(w), _updated(d, d), _read(d)]
    ),
    "square": StepRule(
        square, lambda d, w: [_updated(d * w, d * w), _read(d), Argument(2 * w)], takes_width=True
    ),
    "times_linear": StepRule(times_linear, lambda d, w: [_updated(d * w, w), _read(w), _read(d)]),
    "narrow": StepRule(narrow, lambda d, _: [_updated(d, d), _read(d), _read(d), Argument(d)]),
    "isolate": StepRule(
        isolate,
        lambda d, w: [
            *(Argument(1, gives=1), _read(d), _read(d * w if d > 1 else 0)),
            *(_read(d), Argument(4 * d)),
        ],
        least_degree=1,
        has_flag=True,
    ),
    "deflate": StepRule(
        deflate,
        lambda d, w: [*(Argument(d * n, d * n, (d - 1) * n) for n in (1, w, 1)), _read(1)],
    ),
}


class RootWork(NamedTuple):
    f: ListVariable
    tail: ListVariable
    power: ListVariable  # and later the sequence
    constants: ListVariable  # one for each test
    rows: ListVariable


def _traces(m: RootMachine, d: Count, n: int, work: RootWork) -> None:
    """Sets the rows to Tr(b X) for a basis of elements b, and `power` to X^q - X."""
    _, tail, power, basis, rows = work
    m.fill(basis.gets(m.decoded([(1 << j).to_bytes((n + 7) // 8, "little") for j in range(n)])))
    m.fill(rows.gets(repeated(m.zero, d * n), width=n), power.gets(_monomial(m, 1, d)))
    for _ in m.loop(n, [rows, basis, power.part(0, d)]):
        _step(m, "conjugate", d, n, rows, basis, power, tail)
    power[1] -= m.one


def exponent_bits(order: int) -> bytes:
    """Returns the bits of (q - 1) / 2, highest first."""
    return bytes(map(int, f"{(order - 1) // 2:b}"))


def _characters(m: RootMachine, d: Count, contract: AllRoots, work: RootWork) -> None:
    """Sets the rows to (X + c)^((q - 1) / 2) - 1, and `power` to X^(q - 1) - 1."""
    _, tail, power, shifts, rows = work
    w, bits = contract.tests, exponent_bits(contract.field.order)
    m.fill(shifts.gets(m.decoded(contract.shifts)))
    m.fill(rows.gets(shifts[:w]))
    m.fill(rows.gets(repeated(m.one, w), at=w))
    m.fill(rows.gets(repeated(m.zero, (d - 2) * w), at=2 * w, width=w))
    for i in m.loop(len(bits) - 1, [rows.part(0, d * w)]):
        _step(m, "square", d, w, rows, tail)
        if m.has_bit(bits, i + 1):
            _step(m, "times_linear", d, w, rows, shifts, tail)
    m.fill(power.gets(_column(rows[: d * w], 0, w)))  # the first c must be 0
    _step(m, "square", d, 1, power, tail)
    power[0] -= m.one
    m.fill(rows.gets(rows[:w] - m.one))


def _take_roots(
    m: RootMachine, w: int, roots: ListVariable, terms: ListVariable, work: RootWork
) -> tuple[Count, int]:
    """Returns their number, and the flag that each was alone in the end."""
    d, rows, tail = roots.length, work.rows, work.tail
    count, are_apart = LoopWord(0, lambda done: (0, done)), LoopWord(1)

    def state(done: Count) -> ListState:
        left = d - done
        tests = rows.part(0, left * w if left > 1 else 0)
        return roots.part(0, done), terms.part(0, left), tests, tail.part(0, left)

    for done in m.loop(d, state, [count, are_apart]):
        left, root = d - done, roots.part(done, 1)
        count.value += 1 - _step(m, "is_zero", left, w, terms)
        are_apart.value &= _step(m, "isolate", left, w, root, terms, rows, tail)
        if left > 1:
            _step(m, "deflate", left, w, terms, rows, tail, root)
    return count.value, are_apart.value


def _sort(m: RootMachine, roots: ListVariable, count: Count) -> None:
    """This is an insertion sort of the first `count`."""
    for last in m.loop(roots.length, [roots]):
        for done in m.loop(last, [roots]):
            i = last - done
            if last < count and m.exceeds(roots[i - 1], roots[i]):
                roots[i - 1], roots[i] = roots[i], roots[i - 1]


def all_roots(
    m: RootMachine, contract: AllRoots, roots: ListVariable, given: ListVariable, work: RootWork
) -> Count:
    """Writes the roots with zeros after them, and returns their number or an error."""
    d, w, (f, tail, power, _, _) = roots.length, contract.tests, work
    m.keep("one", m.one)
    m.fill(f.gets(given[:]))
    given.forget()  # as the roots may take its place
    has_root_0, is_zero = m.is_zero(f[0]), _step(m, "monic", d, w, tail, f)
    if d > 1:
        if contract.field.characteristic == 2:
            _traces(m, d, contract.field.degree, work)
        else:
            _characters(m, d, contract, work)
        _step(m, "common_factor", d, w, f, power)
        _step(m, "monic", d, w, tail, f)
    terms = power.part(d, d)
    if d > 0:
        m.fill(power.gets(_monomial(m, d - 1, d)))
        _extend(m, power, tail[:], d)
        if has_root_0:
            terms[0] += m.one
    count, are_apart = _take_roots(m, w, roots, terms, work)
    _sort(m, roots, count)
    m.fill(roots.gets(repeated(m.zero, d) if is_zero or not are_apart else roots[:]))
    return contract.ZERO_POLYNOMIAL if is_zero else count if are_apart else contract.NOT_SEPARATED
