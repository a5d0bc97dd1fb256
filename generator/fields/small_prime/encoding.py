"""Encodings are the digits themselves, but for a prime of one byte whose digits take two."""

from ...ir import W64, Index, Pointer, Value
from .digits import PackedDigits


def _narrows(digits: PackedDigits) -> bool:
    return digits.size == 2 and digits.p < 256


def _length(digits: PackedDigits, count: int) -> int:
    return min(count, digits.per_word) * (1 if _narrows(digits) else digits.size)


def step(digits: PackedDigits) -> int:
    """Returns the bytes that encode one word."""
    return _length(digits, digits.per_word)


def read(digits: PackedDigits, at: Pointer, word: Index | int, count: int) -> Value:
    """Reads one word of an encoding, of which `count` digits are left. They may be too large."""
    value = (at + word * step(digits)).load(digits.kind, _length(digits, count))
    if _narrows(digits):
        return value.shuffle([pick for i in range(digits.per_word) for pick in (i, -1)], 8)
    return value


def write(digits: PackedDigits, at: Pointer, word: Index | int, count: int, value: Value) -> None:
    if _narrows(digits):
        value = value.shuffle([*range(0, digits.kind.size, 2), *[-1] * digits.per_word], 8)
    (at + word * step(digits)).store(value, _length(digits, count))


def excess(digits: PackedDigits, value: Value) -> Value:
    """Returns a word that is zero exactly if every digit is below p."""
    kind, top = digits.kind, 1 << (digits.bits - 1)
    lift = value.builder.const(kind, kind.repeat(top - digits.p, digits.bits))
    tops = kind.repeat(top, digits.bits)
    return (value | ((value & ~tops) + lift)) & tops


def digit_of(digits: PackedDigits, word: Value) -> Value:
    """Returns a W64 modulo p, from its four quarters."""
    assert word.type == W64
    r = digits.scalars
    quarters = ((at, r.known((word >> at) & 0xFFFF, 0xFFFF)) for at in range(0, 64, 16))
    return r.canonical(r.total(r.scale(quarter, 1 << at) for at, quarter in quarters))
