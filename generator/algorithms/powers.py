"""Powers of an element in memory, for an exponent that is fixed or one that is secret."""

from typing import NamedTuple

from ..algebra.exponents import power_chain
from ..algebra.integers import trailing_zeros
from ..fields.memory import Span, offset_table
from ..fields.signatures import unary
from ..ir import W64, Builder, Contract, Index, Kernel, Pointer, Table

_UNROLLED_BITS = 32  # of an exponent whose windows get no table
_WIDEST_WINDOW, _WIDEST_FIXED_WINDOW = 4, 6


class Monoid(NamedTuple):
    """Elements in memory that kernels multiply. Their powers may fill `table_bytes` of stack."""

    description: str
    span: Span
    one: Table
    mul: Kernel
    sqr: Kernel
    table_bytes: int
    repeated_sqr: Kernel | None = None  # (r, a, count), if that is faster than calls of `sqr`

    @property
    def size(self) -> int:
        return self.span.size

    @property
    def table_bits(self) -> int:
        """The bits that number the entries of a table of powers."""
        return max(1, min(_WIDEST_WINDOW, (self.table_bytes // self.size).bit_length() - 1))


def square_times(m: Monoid, r: Pointer, a: Pointer, count: Index | int) -> None:
    """Sets r to a^(2^count), for a count of at least 1."""
    k = r.offset.builder
    if m.repeated_sqr:
        k.call(m.repeated_sqr, r, a, count)
        return
    if a != r:
        k.call(m.sqr, r, a)
        count -= 1
    for _ in k.loop(count):
        k.call(m.sqr, r, r)


def fixed_power(name: str, m: Monoid, exponent: int, text: str, scratch: bool = True) -> Kernel:
    """Returns the kernel (r, a) for r = a^exponent, which `text` spells for the kernel's head.

    Without `scratch` it keeps no powers on the stack. Then it is slower, and r must not be a.
    """
    k = Builder(name, f"r = a^({text}), in {m.description}.")
    r = k.output("r", m.size)
    a = k.input("a", m.size, r if scratch else None)
    if exponent < 2:
        m.span.copy(r, a if exponent else k.table(m.one))
        return k.finish()
    entries = max(1, m.table_bytes // m.size) if scratch else 1
    chain = power_chain(exponent, _WIDEST_FIXED_WINDOW, entries)
    length = chain.products + exponent.bit_length()
    k.notes.append(("Method", f"An addition chain of {length} steps. The exponent is a constant."))
    terms = [*range(1, chain.largest_odd + 1, 2), *chain.kept]
    places = {term: i * m.size for i, term in enumerate(terms)}
    powers = k.scratch("powers", len(terms) * m.size) if scratch else a
    if scratch:
        _odd_powers(m, powers, r, a, places[chain.largest_odd])
    latest, reached = powers + places[chain.first], chain.first
    is_short = exponent.bit_length() <= _UNROLLED_BITS
    for squarings, term in (*chain.run, *(chain.windows if is_short else chain.windows[:1])):
        square_times(m, r, latest, squarings)
        reached = (reached << squarings) + term
        latest = powers + places[reached] if reached in chain.kept else r
        k.call(m.mul, latest, r, powers + places[term])
    if not is_short and chain.windows[1:]:
        numbers = (n for squarings, term in chain.windows[1:] for n in (squarings, places[term]))
        table = offset_table(k, name, numbers, "For each window: its squarings, and its power.")
        for entry in k.loop(8 * len(chain.windows[1:]), stride=8):
            square_times(m, r, r, (table + entry).load_index(4))
            k.call(m.mul, r, r, powers + (table + entry + 4).load_index(4))
    if zeros := trailing_zeros(exponent):
        square_times(m, r, latest, zeros)
    elif latest != r:
        m.span.copy(r, latest)
    return k.finish()


def _odd_powers(m: Monoid, odd: Pointer, spare: Pointer, a: Pointer, last: int) -> None:
    """Fills a table with a, a^3, a^5 and so on, whose last entry stands at the offset `last`."""
    k = a.offset.builder
    with k.step("the odd powers"):
        m.span.copy(odd, a)
        if last:
            k.call(m.sqr, spare, odd)
        for at in k.loop(last, stride=m.size):
            k.call(m.mul, odd + at + m.size, odd + at, spare)


def secret_power(m: Monoid, contract: Contract) -> Kernel:
    """Returns the kernel pow(r, a, exponent, len), whose steps depend on `len` alone."""
    width = 1 << (m.table_bits.bit_length() - 1)  # divides 8
    method = f"Windows of {width} bits from the top. Each reads the whole table of powers."
    k = Builder("pow", contract, method=method)
    r, a = unary(k, m.size)
    exponent, length, entries = k.input("exponent", None, r), k.count("len"), 1 << width
    powers = k.scratch("powers", entries * m.size)
    total, factor = k.scratch("total", m.size), k.scratch("factor", m.size)
    with k.step("table of powers"):
        for place in (powers, total):
            m.span.copy(place, k.table(m.one))
        for at in k.loop((entries - 1) * m.size, stride=m.size):
            k.call(m.mul, powers + at + m.size, powers + at, a)
    for done in k.loop(length * 8, stride=width):
        with k.step("pick the digit's power"):
            bit = length * 8 - width - done
            byte = (exponent + (bit >> 3)).load(W64, 1)
            m.span.pick(factor, powers, entries, (byte >> (bit & 7).data()) & (entries - 1))
        with k.step("make room for the digit, and multiply"):
            for _ in k.loop(width):
                k.call(m.sqr, total, total)
            k.call(m.mul, total, total, factor)
    m.span.copy(r, total)
    return k.finish()
