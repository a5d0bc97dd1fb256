"""Finds what a number of several words is, in each case of the carries that chose its words.

In one case, each choice is replaced by the number chosen, and each carry's value is an equation
that bounds may use. That is how a final subtraction of p is shown to leave less than p.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...algebra.integers import ceil_div
from .exact import CarryChoice, ExactNumbers, Number, RemainderOf, Whole, form_of
from .executor import UnprovedError
from .quadratics import Quadratic, linear_sum

_MOST_CARRIES, _MOST_WRAPS = 4, 12


class CaseBounds(NamedTuple):
    """This is what a number is in one case. The `zeros` are the equations of its carries."""

    form: Quadratic
    low: int
    high: int
    zeros: Sequence[Quadratic]


class _UndecidedError(Exception):
    def __init__(self, carry: Number) -> None:
        self.carry = carry


def remainders(numbers: ExactNumbers, n: Whole, bits: int) -> Iterator[CaseBounds]:
    """Yields n modulo 2^bits, for cases that together cover every input."""
    waiting: list[dict[Number, int]] = [{}]
    while waiting:
        decided = waiting.pop()
        try:
            forms = list(_congruent_forms(numbers, form_of(n), bits, decided))
        except _UndecidedError as error:
            if len(decided) == _MOST_CARRIES:
                raise UnprovedError("a number is chosen by too many carries") from None
            waiting += [decided | {error.carry: v} for v in (error.carry.low, error.carry.high)]
            continue
        zeros = [linear_sum([(1, carry.form)], -value) for carry, value in decided.items()]
        for form in reversed(forms):
            low, high = _bounds_given(numbers, form, zeros)
            if form is forms[0]:  # which is n itself
                least, most = numbers.bounds_in_case(n, decided)
                low, high = max(low, least), min(high, most)
            excess = (low >> bits) << bits
            if low > high:
                break  # no input has this case
            if low >> bits == high >> bits:
                yield CaseBounds(
                    linear_sum([(1, form)], -excess), low - excess, high - excess, zeros
                )
                break
        else:
            raise UnprovedError("a number is not found to fit its words")


def _congruent_forms(
    numbers: ExactNumbers, form: Quadratic, bits: int, decided: Mapping[Number, int]
) -> Iterator[Quadratic]:
    """Yields forms without choices that equal this one modulo 2^bits. Each undoes one more wrap."""
    for _ in range(_MOST_WRAPS):
        choices, wraps = [], []
        for (one, unknown), c in form.terms():
            meaning = None if one else numbers.meanings.get(unknown)
            if isinstance(meaning, CarryChoice):
                if meaning.carry not in decided:
                    raise _UndecidedError(meaning.carry)
                is_low = decided[meaning.carry] == meaning.carry.low
                choices.append((unknown, c, form_of(meaning.if_low if is_low else meaning.if_high)))
            elif isinstance(meaning, RemainderOf) and not (c << meaning.bits) % (
                1 << bits + form.shift
            ):
                wraps.append((unknown, c, meaning.dividend))
        if not choices:
            yield form
            if not wraps:
                return
        form = _replaced(form, choices or [max(wraps, key=lambda wrap: wrap[0])])


def _replaced(form: Quadratic, changes: Sequence[tuple[int, int, Quadratic]]) -> Quadratic:
    """Puts other forms in the place of unknowns, which have these factors in the numerator."""
    old = Quadratic.of_terms({(0, unknown): c for unknown, c, _ in changes})
    change = linear_sum([(-1, old), *((c, new) for _, c, new in changes)])
    return linear_sum([(1, form), (1, change.over(form.shift))])


def eliminated(form: Quadratic, zeros: Sequence[Quadratic], p: int) -> Quadratic:
    """Returns what a form is modulo p, without the latest unknown of each form that is zero."""
    if not zeros:
        return form
    zero, *others = zeros
    (term, c) = max(((term[::-1], c) for term, c in zero.terms() if c % p), default=((0, 0), 0))
    if term == (0, 0):
        return eliminated(form, others, p)

    def without(one: Quadratic) -> Quadratic:
        factor = dict(one.terms()).get(term[::-1], 0) * pow(-c, -1, p) % p
        return linear_sum([(1, one), (factor, zero._replace(shift=one.shift))])

    return eliminated(without(form), list(map(without, others)), p)


def _bounds_given(
    numbers: ExactNumbers, form: Quadratic, zeros: Sequence[Quadratic]
) -> tuple[int, int]:
    """Returns a form's bounds, where each form that is zero may cancel its first or last term."""
    options = [(form._replace(shift=0), 1 << form.shift)]  # each is the form times its factor
    for zero in zeros:
        own = dict(zero.terms())
        for option, factor in list(options):
            shared = [(term, c) for term, c in option.terms() if term in own and term[1]]
            for term, c in {min(shared), max(shared)} if shared else ():
                scale, times = abs(own[term]), -c if own[term] > 0 else c
                rest = linear_sum([(scale, option), (times, zero._replace(shift=0))])
                options.append((rest, factor * scale))
    found = [(*numbers.ranges.extremes(option), factor) for option, factor in options]
    return (
        max(ceil_div(low, factor) for low, _, factor in found),
        min(high // factor for _, high, factor in found),
    )
