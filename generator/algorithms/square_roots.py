"""Square roots: a power of the Frobenius map in characteristic 2, and else Tonelli and Shanks's.

For a group of 2^s u units with u odd, start from w = a^((u - 1) / 2) and b = a^u = a w^2, whose
order is a power of two. If g has order 2^s and b g^(2e) = 1, then a w g^e is the root.

The logarithm 2e is found by Pohlig and Hellman's method, a digit of a few bits at a time, from the
lowest. Squaring b until only the lower half of the digits counts halves the problem. So the whole
takes about s log s squarings, where going back to b for each bit would take s^2 / 2.
"""

from collections.abc import Callable, Iterator

from ..algebra.integers import ceil_div
from ..fields.memory import offset_table
from ..fields.protocol import Algebra, Field
from ..fields.signatures import operation, unary
from ..ir import W64, Carried, Index, Kernel, Pointer, Table, Value
from .powers import Monoid, square_times

_DIGIT_BITS = 3  # a longer digit saves fewer products than it costs to search its table
_TABLE_BYTES = 1 << 15  # past which the digits get shorter
NOT_SQUARE = -8  # P_ERROR_NOT_SQUARE


def binary_square_root(field: Field, halving: Kernel) -> Kernel:
    """Returns the kernel sqrt(r, a), given that of the inverse of the Frobenius map."""
    method = f"Squaring has order {field.degree}, so the root is a^(2^{field.degree - 1})."
    k = operation("sqrt", field.algebra, layout=field.layout, method=method)
    k.call(halving, *unary(k, field.size))
    return k.finish(k.const(W64, 0))


def _stacks(above: tuple[int, ...], start: int, stop: int) -> Iterator[tuple[int, ...]]:
    """Yields, for each digit of a range, the ends of all the halves that hold it, largest first."""
    if stop - start == 1:
        yield (*above, stop)
        return
    middle = (start + stop) // 2
    yield from _stacks((*above, stop), start, middle)
    yield from _stacks(above, middle, stop)


class TonelliShanks:
    """The steps after the power, for the kernel that owns `spare`, an element that they overwrite.

    `root` is an element g of order 2^s, and `equal` gives a mask. The logarithm is padded with
    zeros below, to a whole number of digits.
    """

    def __init__(
        self,
        m: Monoid,
        algebra: Algebra,
        root: int,
        stored: Callable[[int], bytes],
        equal: Callable[[Pointer, Pointer], Value],
        spare: Pointer,
    ) -> None:
        self._k, self._m, self._equal, self._spare = spare.offset.builder, m, equal, spare
        self._algebra, self._stored, self._doublings = algebra, stored, [root]
        while (square := algebra.sqr(self._doublings[-1])) != 1:
            self._doublings.append(square)
        self.s = s = len(self._doublings)
        widths = range(1, min(s, _DIGIT_BITS) + 1)
        fitting = (w for w in widths if (ceil_div(s, w) * m.size << w) <= _TABLE_BYTES)
        self._bits = max(fitting, default=1)
        self._digits, self._row = ceil_div(s, self._bits), m.size << self._bits

    @property
    def g(self) -> Pointer:
        return self._k.table(Table("root_of_unity", self._stored(self._doublings[0]), "g."))

    def _roots(self) -> Pointer:
        padding = self._digits * self._bits - self.s
        factors, entries = [*[1] * padding, *self._doublings], []
        for start in range(0, len(factors), self._bits):
            row = [1]
            for factor in factors[start : start + self._bits]:
                row += [self._algebra.mul(entry, factor) for entry in row]
            entries += row
        doc = (
            f"Entry d of row j is g^(d 2^({self._bits} j - {padding})), with the exponent rounded "
            f"down, for g of order 2^{self.s}."
        )
        return self._k.table(Table("roots_of_unity", b"".join(map(self._stored, entries)), doc))

    def is_one_after(self, squarings: int, b: Pointer) -> Value:
        """Returns the mask for b^(2^squarings) = 1."""
        if squarings:
            square_times(self._m, self._spare, b, squarings)
        return self._equal(self._spare if squarings else b, self._k.table(self._m.one))

    def multiply_unless(self, mask: Value, x: Pointer, factor: Pointer) -> None:
        self._m.span.select(self._spare, mask, self._k.table(self._m.one), factor)
        self._k.call(self._m.mul, x, x, self._spare)

    def _multiply_by_entry(self, x: Pointer, row: Pointer, digit: Value) -> None:
        self._m.span.pick(self._spare, row, 1 << self._bits, digit)
        self._k.call(self._m.mul, x, x, self._spare)

    def _cancelling_digit(self, x: Pointer, row: Pointer) -> Value:
        """Returns the number of the entry that takes x to 1, in the last row of the table."""
        k, entries = self._k, 1 << self._bits
        digit = Carried([k.const(W64, 0)])
        for i in k.loop(entries - 1, digit):
            is_inverse = self._equal(x, row + (i + 1) * self._m.size)
            digit[0] = digit.values[0] | (is_inverse & (entries - 1 - i).data())
        return digit.values[0]

    def _logarithm(self, b: Pointer, roots: Pointer) -> Pointer:
        """Returns the digits, a byte each. A stack holds the power of b for each open half."""
        k, m, count = self._k, self._m, self._digits
        stacks = [[count - stop for stop in stops] for stops in _stacks((), 0, count)]
        depth = max(map(len, stacks))
        rows = ([len(levels) - 1, *levels, *[0] * (depth - len(levels))] for levels in stacks)
        doc = "For each digit: the top of the stack, and by how many digits each entry is raised."
        table = offset_table(k, "logarithm_steps", (n for row in rows for n in row), doc)
        powers, digits = k.scratch("powers", depth * m.size), k.scratch("digits", count + 1)
        m.span.copy(powers, b)
        valid = k.variables(0)  # the top of the stack that the last digit left
        for j in k.loop(count, valid):
            row = table + j * (4 * (depth + 1))
            top = row.load_index(4)

            def level(i: Index, row: Pointer = row) -> Index:
                return (row + 4 * (i + 1)).load_index(4)

            for step in k.loop(top - valid.index() if count > 1 else 0):
                i = valid.index() + step
                lower = powers + i * m.size
                square_times(m, lower + m.size, lower, (level(i + 1) - level(i)) * self._bits)
            digit = self._cancelling_digit(powers + top * m.size, roots + (count - 1) * self._row)
            (digits + j).store(digit, 1)
            for i in k.loop(top if count > 1 else 0):
                row_of_roots = roots + (j + level(i)) * self._row
                self._multiply_by_entry(powers + i * m.size, row_of_roots, digit)
            valid[0] = top - 1
        (digits + count).store(k.const(W64, 0), 1)
        return digits

    def correct(self, w: Pointer, b: Pointer) -> None:
        """Multiplies w by g^e, for the least e with b g^(2e) = 1, if there is one."""
        if self.s == 1:
            return
        k, roots = self._k, self._roots()
        with k.step("find the logarithm of 1 / b"):
            digits = self._logarithm(b, roots)
        with k.step("multiply by g to half of it"):
            for j in k.loop(self._digits):
                low, high = ((digits + j + i).load(W64, 1) for i in range(2))
                halved = (low >> 1) | ((high & 1) << (self._bits - 1))
                self._multiply_by_entry(w, roots + j * self._row, halved)
