"""Powers of an element in memory, for an exponent that is fixed or one that is secret."""

import re
from typing import NamedTuple

from ..algebra.integers import trailing_zeros
from ..fields.memory import Span, offset_table
from ..fields.signatures import unary
from ..ir import W64, Builder, Contract, Kernel, Pointer, Table

_UNROLLED_BITS = 32  # of an exponent that is followed bit by bit
_WIDEST_WINDOW = 4


class Monoid(NamedTuple):
    """Elements in memory that kernels multiply. Their powers may fill `table_bytes` of stack."""

    description: str
    span: Span
    one: Table
    mul: Kernel
    sqr: Kernel
    table_bytes: int

    @property
    def size(self) -> int:
        return self.span.size

    @property
    def table_bits(self) -> int:
        """The bits that number the entries of a table of powers."""
        return max(1, min(_WIDEST_WINDOW, (self.table_bytes // self.size).bit_length() - 1))


def fixed_power(
    name: str, m: Monoid, exponent: int, text: str | Contract, scratch: bool = True
) -> Kernel:
    """Returns the kernel (r, a) for r = a^exponent. `text` spells the exponent, or is a contract.

    Without `scratch` it keeps no powers on the stack. Then it is slower, and r must not be a.
    """
    # Only odd powers are kept, so a full table has room for windows of one more bit.
    most = m.table_bits + 1 if m.table_bits == _WIDEST_WINDOW else m.table_bits
    width = min(most, max(1, exponent.bit_length().bit_length() - 3)) if scratch else 1
    method = f"Sliding windows of {width} bits. The exponent is a constant."
    computes = f"r = a^({text}), in {m.description}." if isinstance(text, str) else text
    k = Builder(name, computes, method=method)
    r = k.output("r", m.size)
    a = k.input("a", m.size, r if scratch else None)
    if exponent < 2:
        m.span.copy(r, a if exponent else k.table(m.one))
        return k.finish()
    window = "1" if width == 1 else f"1(?:[01]{{0,{width - 2}}}1)?"
    windows = re.findall(f"0*{window}", f"{exponent:b}")
    # For each window: the squarings before it, and where its odd power stands.
    (_, first), *steps = [(len(bits), int(bits, 2) // 2 * m.size) for bits in windows]
    last = max([first, *(at for _, at in steps)])
    odd = _odd_powers(m, r, a, last) if scratch else a
    if exponent.bit_length() <= _UNROLLED_BITS:
        latest = odd + first
        for squarings, at in [*steps, (trailing_zeros(exponent), None)]:
            for _ in range(squarings):
                k.call(m.sqr, r, latest)
                latest = r
            if at is not None:
                k.call(m.mul, r, r, odd + at)
        return k.finish()
    m.span.copy(r, odd + first)
    if steps:
        doc = "For each window: its squarings, and its odd power."
        table = offset_table(k, name, (number for step in steps for number in step), doc)
        for entry in k.loop(8 * len(steps), stride=8):
            for _ in k.loop((table + entry).load_index(4)):
                k.call(m.sqr, r, r)
            k.call(m.mul, r, r, odd + (table + entry + 4).load_index(4))
    for _ in k.loop(trailing_zeros(exponent)):
        k.call(m.sqr, r, r)
    return k.finish()


def _odd_powers(m: Monoid, spare: Pointer, a: Pointer, last: int) -> Pointer:
    """Returns a table of a, a^3, a^5 and so on, whose last entry stands at the offset `last`."""
    k = a.offset.builder
    odd = k.scratch("odd_powers", last + m.size)
    with k.step("the odd powers"):
        m.span.copy(odd, a)
        if last:
            k.call(m.sqr, spare, odd)
        for at in k.loop(last, stride=m.size):
            k.call(m.mul, odd + at + m.size, odd + at, spare)
    return odd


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
