"""Sums the packed rows of a public key over a small odd prime, two rows at a time.

Digit j of a unit u is congruent to floor(u / q^j), so these quotients stand in for the digits. The
units of two rows take turns, and one dot product of 16-bit halves then serves both. A row is taken
128 bits at a time, so little of a register is wasted at its end.
"""

from collections.abc import Iterator, Sequence

from ....algebra.integers import ceil_div
from ....fields.digits import DigitField, OddDigitField, Piece
from ....fields.digits.packing import reciprocal
from ....fields.ranges import Residues
from ....ir import V128, V256, Builder, Carried, Index, Pointer, Value

_UNITS = V128.size // 2  # of one row, in a register
_SPARE_REGISTERS = 8  # for constants and quotients; the others hold factors and sums


def suits_row_pairs(field: DigitField, row: int) -> bool:
    """Tells whether `sum_row_pairs` serves this field, with rows of `row` bytes."""
    is_packed = isinstance(field, OddDigitField) and field.format.group > 1
    return is_packed and row >= V128.size and V256 in field.target.types


def _quotients(field: DigitField, units: Value) -> Iterator[Value]:
    """Yields floor(u / q^j) for each digit j. The last is q or more if u is not canonical."""
    q, rounded_up = field.q, ceil_div(2**16, field.q)
    yield units
    for digits in range(field.format.group, 1, -1):
        is_exact = q**digits * (rounded_up * q - 2**16) <= 2**16
        multiplier, shift = (rounded_up, 0) if is_exact else reciprocal(q)
        units = units.mulhi(multiplier, 16, signed=False).shr(shift, 16)
        yield units


def _factors(monomials: Pointer, group: int, rows: int) -> Iterator[Value]:
    """Yields, for each digit of a unit, its monomials in these rows as the halves of every lane."""
    for j in range(group):
        start, place = j - j % 4, j % 4  # neighbours share a load
        lane = [place, -1, place + group if rows == 2 else -1, -1]
        picks = [pick if pick < 0 else half + pick for half in (0, 16) for pick in lane * 4]
        yield (monomials + start).load_splat(V256, V128.size).shuffle(picks, 8)


def sum_row_pairs(
    k: Builder,
    field: DigitField,
    y: Pointer,
    key: Pointer,
    monomials: Pointer,
    shape: tuple[int, int],
) -> Pointer:
    """Sets y to the monomials times the key, whose `shape` is (rows, bytes of a row).

    Returns the place of 256 bits, whose 16-bit lanes are below q if all units are below q^group.
    """
    (count, stride), q, group = shape, field.q, field.format.group
    r, zero = Residues(q, 32, field.target), k.const(V256, 0)
    each = sum(q**digits for digits in range(1, group + 1)) * (q - 1)  # bounds a row's terms
    run = (r.full.high - 2 * q - each) // (2 * each)  # pairs of rows between two reductions
    greatest = k.scratch("greatest", V256.size)
    greatest.store(zero)
    in_turn = [i + i // 4 * _UNITS + side for i in range(_UNITS) for side in (0, 2 * _UNITS)]

    def add_rows(state: Carried, tile: Sequence[Piece], first: Index, rows: int = 2) -> None:
        top, *sums = state.values
        factors = list(_factors(monomials + first * group, group, rows))
        for place, (at, size) in enumerate(tile):
            start = key + first * stride + at
            words = [(start + i * stride).load_splat(V256, size) for i in range(rows)]
            units, *quotients = _quotients(field, words[0].shuffle(in_turn, 16, words[-1]))
            term = units.madd(factors[0], 32)
            for quotient, factor in zip(quotients, factors[1:], strict=True):
                term = term.dot_halves(quotient, factor)
            top, sums[place] = top.max(quotients[-1], 16), sums[place].add(term, 32)
        state.values = [top, *sums]

    most = max(2, field.target.registers(V256) - group - _SPARE_REGISTERS)
    runs, rest = divmod(count // 2, run)
    for tile in field.for_rows(V128.size).tiles(k, stride, most):
        state = Carried([greatest.load(V256), *[zero] * len(tile)])
        for start in k.loop(runs * run, state, run):
            for pair in k.loop(run, state):
                add_rows(state, tile, (start + pair) * 2)
            state.values = [state.values[0], *map(r.below_twice, state.values[1:])]
        for pair in k.loop(rest, state):
            add_rows(state, tile, (pair + runs * run) * 2)
        if count % 2:
            add_rows(state, tile, k.index(count - 1), rows=1)
        greatest.store(state.values[0])
        picks = [*range(0, V256.size, 4), *[-1] * (V256.size - _UNITS)]
        for (at, _), total in zip(tile, state.values[1:], strict=True):
            (y + (at >> 1)).store(r.canonical(total).shuffle(picks, 8), _UNITS)
    return greatest
