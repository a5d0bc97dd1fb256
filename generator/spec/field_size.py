"""Reads a field's prime and degree from the keys `characteristic` and `order`."""

from __future__ import annotations

import re
from contextlib import suppress

import flint

from .expression import MAX_INTEGER_BITS, ExpressionError
from .messages import show
from .notation import integer_formula, plain, read_equation, read_integer
from .table import SpecTable

MAX_PRIME_BITS = 4096

_WANTED = {
    "characteristic": f'Give a prime of at most {MAX_PRIME_BITS} bits, such as 2 or "2^255 - 19".',
    "order": f'Give a power of a prime of at most {MAX_PRIME_BITS} bits, such as 256 or "2^8".',
}
_FIELD_NAME = re.compile(
    r"(?:GF|F|\U0001d53d|FiniteField|GaloisField|math(?:bb|rm|bf) *\{? *G?F *\}?)"
    r"(?: *_| *(?=[({]))(?P<size>.+)"
    r"|Finite field (?:in \w+ )?of size (?P<stated>.+)",
    re.IGNORECASE | re.DOTALL,
)
_PRIME_AND_DEGREE = re.compile(r"\(([^,]+), *([1-9][0-9]*)\)")
_WITHOUT_POWERS = re.compile(r"(?!.*\*\*)[0-9\s()*+\-\u2212\u2013\u00d7\u00b7\u22c5]+")
# This is what remains of 2^448 or 3^137 when the superscript drops to the line.
_FLATTENED_POWER = re.compile(r"\b([23])([1-9][0-9]{0,3})\b")


def read_size(table: SpecTable) -> tuple[int, int | None]:
    """Returns the prime, and the degree if `order` or a name such as "GF(2^8)" states it."""
    if "order" not in table:
        return _read_characteristic(table)
    prime, degree = _prime_power(table, "order", _read_number(table, "order"))
    if "characteristic" in table:
        stated_prime, stated_degree = _read_characteristic(table)
        if stated_prime != prime or stated_degree not in (None, degree):
            raise table.error(
                "order", f"it is {_power_text(prime, degree)}, unlike characteristic. Keep one."
            )
    return prime, degree


def _read_characteristic(table: SpecTable) -> tuple[int, int | None]:
    key = "characteristic"
    if key not in table and "modulus" in table:
        raise table.error(key, f"missing. {_fix_for_lone_modulus(table)}")
    value = _read_number(table, key)
    written = table.value(key, "2")
    is_field_name = isinstance(written, str) and _FIELD_NAME.fullmatch(plain(written))
    prime, degree = _prime_power(table, key, value)
    if degree == 1:
        return prime, None
    if not is_field_name:
        raise table.error(
            key,
            f"{show(value)} is not a prime. For GF({_power_text(prime, degree)}), "
            f"write characteristic = {show(prime)} and degree = {degree}, or call this key order.",
        )
    return prime, degree


def _fix_for_lone_modulus(table: SpecTable) -> str:
    """Gives advice for a number under `modulus`, which may be a prime, a bit mask or both."""
    written = table.value("modulus", "")
    with suppress(ExpressionError):
        value = read_equation(written, read_integer) if isinstance(written, str) else written
        if isinstance(value, int) and _is_prime(value):
            line = f"characteristic = {show(written)}"
            return (
                f"For the integers modulo this prime, write {line} in place of modulus. "
                "If modulus is a bit mask, add characteristic = 2."
            )
    return "Add a line such as characteristic = 2: modulus is a polynomial over that prime."


def _read_number(table: SpecTable, key: str) -> int:
    value = table.value(key, "2")
    if isinstance(value, str):
        try:
            return read_equation(value, _read_formula)
        except ExpressionError as error:
            raise table.error(key, f"cannot read {show(value)}: {error}. {_WANTED[key]}") from None
    if isinstance(value, bool) or not isinstance(value, int):
        raise table.error(key, f"{show(value)} is not an integer. {_WANTED[key]}")
    return value


def _read_formula(text: str) -> int:
    if name := _FIELD_NAME.fullmatch(text):
        text = (name["size"] or name["stated"]).strip()
        if pair := _PRIME_AND_DEGREE.fullmatch(text):
            text = f"({pair[1]})^{pair[2]}"
    value = read_integer(text)
    if restored := _with_lost_powers(integer_formula(text)):
        raise ExpressionError(
            f"it seems to have lost its superscripts; write {show(restored)}, "
            f"or {show(value)} if you mean that"
        )
    return value


def _with_lost_powers(text: str) -> str | None:
    """Returns "2^448 - 2^224 - 1" for "2448 - 2224 - 1", and None for a sum that looks meant."""
    if not _WITHOUT_POWERS.fullmatch(text):
        return None
    numbers = list(re.finditer("[0-9]+", text))
    # A power of two that is written out, as in "256 + 1", is meant as it stands.
    suspects = [
        number
        for number in numbers
        if _FLATTENED_POWER.fullmatch(number[0]) and int(number[0]).bit_count() > 1
    ]
    if len(numbers) < 2 or not suspects:
        return None

    def raised(chosen: list[re.Match[str]]) -> str:
        starts = {number.start() for number in chosen}
        return _FLATTENED_POWER.sub(
            lambda power: power.expand(r"\1^\2") if power.start() in starts else power[0], text
        )

    # The first number may be a plain factor, and the last a plain term.
    for chosen in (suspects, suspects[:-1], suspects[1:], suspects[1:-1]):
        with suppress(ExpressionError):
            if chosen and _is_prime(read_integer(raised(chosen))):
                return raised(chosen)
    long_powers_of_two = [number for number in suspects if re.match("2..", number[0])]
    return raised(long_powers_of_two) if len(long_powers_of_two) > 1 else None


def _prime_power(table: SpecTable, key: str, value: int) -> tuple[int, int]:
    """Returns p and n with p^n equal to the key's value."""
    base, degree, exponent = flint.fmpz(value), 1, 2
    while base > 1 and base.bit_length() <= MAX_INTEGER_BITS and base.is_perfect_power():
        while base.root(exponent) ** exponent != base:
            exponent += 1
        base, degree = base.root(exponent), degree * exponent
    if base.bit_length() > MAX_PRIME_BITS:
        raise table.error(key, f"{show(value)} is too large. {_WANTED[key]}")
    if not _is_prime(int(base)):
        kind = "a prime power" if key == "order" else "a prime"
        raise table.error(key, f"{show(value)} is not {kind}. {_WANTED[key]}")
    return int(base), degree


def _is_prime(value: int) -> bool:
    return 1 < value < 2**MAX_PRIME_BITS and bool(flint.fmpz(value).is_probable_prime())


def _power_text(prime: int, degree: int) -> str:
    return f"{prime if prime.bit_length() <= 128 else 'p'}^{degree}"
