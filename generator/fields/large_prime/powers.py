"""Powers in GF(p) or GF(p^m), for an exponent that is fixed or one that is secret."""

import re
from typing import NamedTuple

from ...ir import W64, Builder, Carried, Kernel, Pointer, Table, Type
from ..signatures import unary
from .memory import copy, offsets

_TABLE_BYTES = 16 * 1024  # of stack, for the powers of the base


class Monoid(NamedTuple):
    description: str
    size: int
    kind: Type
    one: Table
    mul: Kernel
    sqr: Kernel

    @property
    def table_bits(self) -> int:
        return max(2, min(4, (_TABLE_BYTES // self.size).bit_length() - 1))


def fixed_power(name: str, f: Monoid, exponent: int, text: str) -> Kernel:
    """`text` says what the exponent is."""
    width = min(f.table_bits + (f.size <= 1024), max(1, exponent.bit_length().bit_length() - 3))
    method = f"Sliding windows of {width} bits. The exponent is a constant."
    k = Builder(name, f"r = a^({text}), in {f.description}.", method=method)
    r, a = unary(k, f.size)
    if not exponent:
        copy(r, k.table(f.one), f.size, f.kind)
        return k.finish()
    window = "1" if width == 1 else f"1(?:[01]{{0,{width - 2}}}1)?"
    first, *rest = re.findall(f"0*{window}", f"{exponent:b}")
    entries = max(int(bits, 2) for bits in (first, *rest)) // 2 + 1
    odd = k.scratch("odd_powers", entries * f.size)
    with k.step("the odd powers"):
        copy(odd, a, f.size, f.kind)
        k.call(f.sqr, r, odd)
        for at in k.loop((entries - 1) * f.size, stride=f.size):
            k.call(f.mul, odd + at + f.size, odd + at, r)
    copy(r, odd + int(first, 2) // 2 * f.size, f.size, f.kind)
    if rest:
        numbers = (n for bits in rest for n in (len(bits), int(bits, 2) // 2 * f.size))
        steps = offsets(k, name, numbers, "For each window: its squarings, and its odd power.")
        for at in k.loop(8 * len(rest), stride=8):
            for _ in k.loop((steps + at).load_index(4)):
                k.call(f.sqr, r, r)
            k.call(f.mul, r, r, odd + (steps + at + 4).load_index(4))
    for _ in k.loop((exponent & -exponent).bit_length() - 1):
        k.call(f.sqr, r, r)
    return k.finish()


def _pick(k: Builder, r: Pointer, table: Pointer, entries: int, digit: Pointer, f: Monoid) -> None:
    """Reads every entry, and keeps the one whose number is the word at `digit`."""
    wanted = digit.load_splat(f.kind, 8)
    for at, length in k.pieces(f.size, f.kind):
        state = Carried([k.const(f.kind, 0), wanted])
        for entry in k.loop(entries * f.size, state, stride=f.size):
            found, distance = state.values
            value = (table + at + entry).load(f.kind, length)
            state.values = [found | (value & distance.eq(0)), distance - 1]
        (r + at).store(state.values[0], length)


def secret_power(f: Monoid) -> Kernel:
    width = 4 if f.table_bits == 4 else 2  # divides 8
    method = f"Windows of {width} bits from the top. Each reads the whole table of powers."
    k = Builder("pow", f"r = a^exponent, with 0^0 = 1, in {f.description}.", method=method)
    r, a = unary(k, f.size)
    exponent, length, entries = k.input("exponent", None, r), k.count("len"), 1 << width
    powers, digit = k.scratch("powers", entries * f.size), k.scratch("digit", 8)
    total, factor = k.scratch("total", f.size), k.scratch("factor", f.size)
    with k.step("table of powers"):
        for place in (powers, total):
            copy(place, k.table(f.one), f.size, f.kind)
        for at in k.loop((entries - 1) * f.size, stride=f.size):
            k.call(f.mul, powers + at + f.size, powers + at, a)
    for bit in k.loop(length * 8, stride=width):
        with k.step("make room for a digit"):
            for _ in k.loop(width):
                k.call(f.sqr, total, total)
        with k.step("pick the digit's power"):
            start = length * 8 - width - bit
            digit.store(
                ((exponent + (start >> 3)).load(W64, 1) >> (start & 7).data()) & (entries - 1)
            )
            _pick(k, factor, powers, entries, digit, f)
            k.call(f.mul, total, total, factor)
    copy(r, total, f.size, f.kind)
    return k.finish()
