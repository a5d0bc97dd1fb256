"""Reads the key `tower`: a list of moduli, each in one new variable over the levels before it."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from ..algebra.levels import FieldTower, Polynomial, TowerBasis, with_fast_modulus
from .expression import ExpressionError, evaluate
from .messages import show
from .notation import plain, read_equation
from .polynomials import Limits
from .table import SpecTable

MAX_TOWER_DEGREE = 512  # a change of basis is a matrix of that many rows and columns

_KEY = "tower"
_EXAMPLE = 'tower = ["i^2 + 1", "u^2 - (2 + i)"]'
_LONGEST_NAME = 32


class _NextLevel:
    """Polynomials over a tower, in the first variable that it does not have."""

    def __init__(self, below: TowerBasis, names: list[str]) -> None:
        self._below, self._ring = below, below.polynomials
        self._known = dict(zip((name.lower() for name in names), below.variables, strict=True))
        self._limits, self.name = Limits(MAX_TOWER_DEGREE), ""
        self._price = below.degree * (1 + below.characteristic.bit_length() // 512) ** 2

    def _constant(self, element: int) -> Any:
        return self._ring([self._below.to_flint(element)])

    def number(self, value: int) -> Any:
        return self._constant(value % self._below.characteristic)

    def bit_pattern(self, value: int) -> Any:
        """In characteristic 2, it is the element of the level below with that encoding."""
        below = self._below
        if below.characteristic > 2:
            return self.number(value)
        if value.bit_length() > below.degree:
            raise ExpressionError(f"{value:#x} is no element of {below.name}, the level below")
        return self._constant(below.element(value))

    def variable(self, name: str) -> Any:
        if name in self._known:
            return self._constant(self._known[name])
        if self.name not in ("", name):
            raise ExpressionError(
                f"it has two new variables, {show(self.name)} and {show(name)}, and may have one; "
                "a product needs *, and a power ^"
            )
        if not name.isascii() or len(name) > _LONGEST_NAME:
            raise ExpressionError(
                f"{show(name)} is not a name of up to {_LONGEST_NAME} from a to z"
            )
        self.name = name
        return self._ring([0, 1])

    def add(self, a: Any, b: Any) -> Any:
        return a + b

    def negate(self, a: Any) -> Any:
        return -a

    def multiply(self, a: Any, b: Any) -> Any:
        self._limits.check_degree(a.degree() + b.degree())
        self._limits.spend((a.length() + b.length()) * self._price // 8 + 1)
        return a * b

    def power(self, a: Any, exponent: int) -> Any:
        self._limits.check_degree(a.degree() * exponent)
        result = self.number(1)
        for bit in f"{exponent:b}":
            result = self.multiply(result, result)
            if bit == "1":
                result = self.multiply(result, a)
        return result


def _polynomial(text: str, ring: _NextLevel) -> Any:
    """Reads "u^2 - 3", "f(u) = u^2 - 3" or "u^2 = 3"."""
    left, equals, right = plain(text).partition("=")
    if equals and not re.fullmatch(r"\w+(\(\w+\))?\s*:?", left.strip(), re.ASCII):
        return evaluate(left, ring) - evaluate(right, ring)
    return read_equation(text, partial(evaluate, ring=ring))


def _read_level(
    table: SpecTable, text: str, below: TowerBasis, names: list[str], check: Callable[[int], None]
) -> tuple[str, Polynomial]:
    ring, level = _NextLevel(below, names), f"level {len(names) + 1}, {show(text)},"
    try:
        modulus = _polynomial(text, ring)
    except ExpressionError as error:
        raise table.error(_KEY, f"{level} cannot be read: {error}. Write {_EXAMPLE}.") from None
    if not ring.name:
        taken = f" other than {', '.join(names)}" if names else ""
        raise table.error(_KEY, f"{level} has no new variable. Write it in a letter{taken}.")
    if modulus.degree() < 2:
        raise table.error(
            _KEY,
            f"{level} has degree {max(0, modulus.degree())} in {ring.name} over {below.name}. "
            "Give a degree of at least 2, with ^ before each exponent.",
        )
    if (degree := below.degree * modulus.degree()) > MAX_TOWER_DEGREE:
        raise table.error(
            _KEY,
            f"{level} makes the degree {degree}, past the limit of {MAX_TOWER_DEGREE} for a tower. "
            "Remove a level, or give degree and modulus in its place.",
        )
    check(degree)
    if not modulus.is_irreducible():
        over = f"{below.name}, the level below" if names else below.name
        raise table.error(
            _KEY,
            f"{level} is reducible over {over}, so it gives no field. "
            f"Correct it{', or the levels before it' if names else ''}.",
        )
    written = re.search(rf"(?<![a-z_]){ring.name}(?![a-z0-9_])", text, re.IGNORECASE)
    lower = (below.number(below.from_flint(c)) for c in modulus.monic().coeffs()[:-1])
    return written[0] if written else ring.name, tuple(lower)


def read_tower(table: SpecTable, p: int, check_degree: Callable[[int], None]) -> FieldTower:
    """`check_degree` may refuse a degree over GF(p), before the work that grows with it."""
    texts = table.value(_KEY, "")
    if not (isinstance(texts, list) and texts and all(isinstance(text, str) for text in texts)):
        raise table.error(
            _KEY, f"{show(texts)} is not a list of polynomials in quotes. Write {_EXAMPLE}."
        )
    levels, names, moduli = TowerBasis(p, (0, 1)), list[str](), list[Polynomial]()
    for text in texts:
        name, lower = _read_level(table, text, levels, names, check_degree)
        levels = levels.extended(lower)
        names.append(name)
        moduli.append(lower)
    return FieldTower(tuple(names), tuple(moduli), with_fast_modulus(levels, tuple(moduli)))
