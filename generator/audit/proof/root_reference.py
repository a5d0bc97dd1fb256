"""The algorithm that `roots_of_degree` is shown to be, on lists of whole elements.

It runs on terms for the proof, and on the elements of a field in the tests. Polynomials have their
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
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import chain
from typing import Any, NamedTuple, Protocol

from ...contracts import AllRoots, RootStepName

Element = Any
Elements = list[Element]
Word = Any


class Calculator(Protocol):
    """Elements have +, - and *. The inverse of 0 is 0, and a flag is a word that is 1 or 0."""

    zero: Element
    one: Element

    def inverse(self, a: Element) -> Element: ...
    def decoded(self, encoding: int) -> Element: ...
    def is_zero(self, a: Element) -> Word: ...
    def exceeds(self, a: Element, b: Element) -> Word: ...
    def choose(self, flag: Word, yes: Element, no: Element) -> Element: ...
    def word(self, rule: Callable[..., int], *words: Word) -> Word: ...

    def step(self, name: RootStepName, degree: int, width: int, *inputs: Elements) -> Sequence[Any]:
        """Returns what the rule in STEPS does."""


def _choose(a: Calculator, flag: Word, yes: Elements, no: Elements) -> Elements:
    return [a.choose(flag, *pair) for pair in zip(yes, no, strict=True)]


def _are_zero(a: Calculator, values: Elements) -> Word:
    return a.step("is_zero", len(values), 0, values)[0]


def _both(a: Calculator, first: Word, second: Word) -> Word:
    return a.word(lambda x, y: x & y, first, second)


def _dot(a: Calculator, xs: Elements, ys: Elements) -> Element:
    return sum((x * y for x, y in zip(xs, ys, strict=True)), a.zero)


def _extended(a: Calculator, terms: Elements, tail: Elements, count: int) -> Elements:
    terms = list(terms)
    for i in range(count):
        terms.append(_dot(a, tail, terms[i:]))
    return terms


def _reduced(f: Elements, tail: Elements) -> Elements:
    f, degree = list(f), len(tail)
    while len(f) > degree:
        top = f.pop()
        f[-degree:] = [c + top * t for c, t in zip(f[-degree:], tail, strict=True)]
    return f


def _squared(a: Calculator, f: Elements, tail: Elements) -> Elements:
    product = [a.zero] * (2 * len(f) - 1)
    for i, x in enumerate(f):
        for j, y in enumerate(f):
            product[i + j] += x * y
    return _reduced(product, tail)


def _polynomials(rows: Elements, degree: int) -> list[Elements]:
    width = len(rows) // degree
    return [rows[j::width] for j in range(width)]


def _rows(polynomials: Sequence[Elements]) -> Elements:
    return list(chain(*zip(*polynomials, strict=True)))


def is_zero(a: Calculator, values: Elements) -> tuple[Word]:
    return (reduce(partial(_both, a), map(a.is_zero, values), 1),)


def monic(a: Calculator, f: Elements) -> tuple[Elements, Elements, Word]:
    for _ in f[1:]:
        f = _choose(a, a.is_zero(f[-1]), [a.zero, *f[:-1]], f)
    return [c * -a.inverse(f[-1]) for c in f[:-1]], f, a.is_zero(f[-1])


def common_factor(a: Calculator, f: Elements, h: Elements) -> tuple[Elements]:
    g, delta = [a.zero, *h], 1
    for _ in range(2 * len(h) - 1):
        swap = a.word(lambda delta, is_zero: delta > 0 and not is_zero, delta, a.is_zero(g[-1]))
        delta = a.word(lambda delta, swap: 1 - delta if swap else 1 + delta, delta, swap)
        cancelled = [f[-1] * y + -g[-1] * x for x, y in zip(f[:-1], g[:-1], strict=True)]
        f, g = _choose(a, swap, g, f), [a.zero, *cancelled]
    return (f,)


def conjugate(
    a: Calculator, rows: Elements, basis: Elements, power: Elements, tail: Elements
) -> tuple[Elements, Elements, Elements]:
    added = _rows([[b * c for c in power] for b in basis])
    rows = [x + y for x, y in zip(rows, added, strict=True)]
    return rows, [b * b for b in basis], _squared(a, power, tail)


def square(a: Calculator, rows: Elements, tail: Elements) -> tuple[Elements]:
    return (_rows([_squared(a, f, tail) for f in _polynomials(rows, len(tail))]),)


def times_linear(
    a: Calculator, rows: Elements, shifts: Elements, tail: Elements
) -> tuple[Elements]:
    def product(f: Elements, c: Element) -> Elements:
        return _reduced([x + c * y for x, y in zip([a.zero, *f], [*f, a.zero], strict=True)], tail)

    return (_rows(list(map(product, _polynomials(rows, len(tail)), shifts))),)


def narrow(a: Calculator, terms: Elements, test: Elements, tail: Elements) -> tuple[Elements]:
    degree = len(tail)
    longer = _extended(a, terms, tail, degree - 1)
    product = [_dot(a, test, longer[i : i + degree]) for i in range(degree)]
    return (_choose(a, _are_zero(a, product), terms, product),)


def isolate(
    a: Calculator, terms: Elements, rows: Elements, tail: Elements
) -> tuple[Elements, Word]:
    for test in _polynomials(rows, len(tail)):
        (terms,) = a.step("narrow", len(tail), len(rows) // len(tail), terms, test, tail)
    terms = _extended(a, terms, tail, 1)
    root = terms[1] * a.inverse(terms[0])
    return [root], _are_zero(a, [root * terms[i] - terms[i + 1] for i in range(len(tail))])


def deflate(
    a: Calculator, terms: Elements, rows: Elements, tail: Elements, root: Elements
) -> tuple[Elements, Elements, Elements]:
    (r,), degree = root, len(tail)
    lower = [tail[-1] - r]
    for c in reversed(tail[1:-1]):
        lower.insert(0, c + r * lower[0])
    terms = [terms[i + 1] - r * terms[i] for i in range(degree - 1)]
    return terms, _rows([_reduced(f, lower) for f in _polynomials(rows, degree)]), lower


class Argument(NamedTuple):
    """A step may use `room` elements of a buffer. It reads the first ones, and gives the first."""

    room: int
    reads: int | None = None
    gives: int | None = None

    @property
    def is_kept(self) -> bool:
        return self.reads is not None and self.gives is None


def _read(count: int) -> Argument:
    return Argument(count, reads=count)


def _updated(count: int, room: int = 0) -> Argument:
    return Argument(max(count, room), count, count)


class StepRule(NamedTuple):
    """`rule` takes the buffers that are read. It returns those that are given, and any flag."""

    rule: Callable[..., Sequence[Any]]
    arguments: Callable[[int, int], Sequence[Argument]]  # for a degree, and the width of a row
    least_degree: int = 2
    has_flag: bool = False


STEPS: dict[RootStepName, StepRule] = {
    "is_zero": StepRule(is_zero, lambda d, _: [_read(d)], 1, True),
    "monic": StepRule(monic, lambda d, _: [Argument(d, gives=d), _updated(d + 1)], 0, True),
    "common_factor": StepRule(
        common_factor, lambda d, _: [_updated(d + 1), _read(d), Argument(2 * d + 1)]
    ),
    "conjugate": StepRule(
        conjugate, lambda d, w: [_updated(d * w), _updated(w), _updated(d, 2 * d), _read(d)]
    ),
    "square": StepRule(
        square, lambda d, w: [_updated(d * w, 2 * d * w), _read(d), Argument(2 * w)]
    ),
    "times_linear": StepRule(
        times_linear, lambda d, w: [_updated(d * w, d * w + w), _read(w), _read(d)]
    ),
    "narrow": StepRule(narrow, lambda d, _: [_updated(d, 2 * d), _read(d), _read(d), Argument(d)]),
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


def _traces(a: Calculator, n: int, tail: Elements) -> tuple[Elements, Elements]:
    """Returns the rows of Tr(b X) for a basis of elements b, and X^q - X."""
    degree, basis = len(tail), [a.decoded(1 << j) for j in range(n)]
    rows, power = [a.zero] * (degree * n), [a.zero, a.one, *[a.zero] * (degree - 2)]
    for _ in range(n):
        rows, basis, power = a.step("conjugate", degree, n, rows, basis, power, tail)
    return rows, [power[0], power[1] - a.one, *power[2:]]


def _characters(a: Calculator, contract: AllRoots, tail: Elements) -> tuple[Elements, Elements]:
    """Returns the rows of (X + c)^((q - 1) / 2) - 1, and X^(q - 1) - 1. The first c must be 0."""
    degree, width = len(tail), contract.tests
    shifts = [a.decoded(int.from_bytes(c, "little")) for c in contract.shifts]
    rows = _rows([[c, a.one, *[a.zero] * (degree - 2)] for c in shifts])
    for bit in f"{(contract.field.order - 1) // 2:b}"[1:]:
        (rows,) = a.step("square", degree, width, rows, tail)
        if bit == "1":
            (rows,) = a.step("times_linear", degree, width, rows, shifts, tail)
    (power,) = a.step("square", degree, 1, rows[::width], tail)
    return [*(c - a.one for c in rows[:width]), *rows[width:]], [power[0] - a.one, *power[1:]]


def ordered(a: Calculator, x: Element, y: Element, wanted: Word) -> Elements:
    return _choose(a, _both(a, wanted, a.exceeds(x, y)), [y, x], [x, y])


def all_roots(a: Calculator, contract: AllRoots, given: Elements) -> tuple[Elements, Word]:
    """Returns the roots with zeros after them, and their number or an error."""
    degree, width, rows = len(given) - 1, contract.tests, list[Element]()
    tail, f, is_zero = a.step("monic", degree, width, given)
    if degree > 1:
        is_binary = contract.field.characteristic == 2
        rows, h = (
            _traces(a, contract.field.degree, tail) if is_binary else _characters(a, contract, tail)
        )
        (f,) = a.step("common_factor", degree, width, f, h)
        tail, _, _ = a.step("monic", degree, width, f)
    roots, count, are_apart = list[Element](), 0, 1
    if degree > 0:
        terms = _extended(a, [*[a.zero] * (degree - 1), a.one], tail, degree)[degree:]
        terms[0] = a.choose(a.is_zero(given[0]), terms[0] + a.one, terms[0])  # the root 0
    for left in range(degree, 0, -1):
        count = a.word(lambda count, is_empty: count + 1 - is_empty, count, _are_zero(a, terms))
        root, is_alone = a.step("isolate", left, width, terms, rows if left > 1 else [], tail)
        roots, are_apart = roots + root, _both(a, are_apart, is_alone)
        if left > 1:
            terms, rows, tail = a.step("deflate", left, width, terms, rows, tail, root)
    for last in range(degree):  # an insertion sort of the first `count`
        wanted = a.word(lambda count, last: last < count, count, last)
        for i in reversed(range(last)):
            roots[i : i + 2] = ordered(a, roots[i], roots[i + 1], wanted)

    def result(is_zero: int, are_apart: int, count: int) -> int:
        return (
            contract.ZERO_POLYNOMIAL if is_zero else count if are_apart else contract.NOT_SEPARATED
        )

    status = a.word(result, is_zero, are_apart, count)
    return _choose(a, a.word(lambda status: status < 0, status), [a.zero] * degree, roots), status
