"""Reads `modulus` as it is written: a polynomial, a bit mask, a list of exponents or "conway"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

from ..algebra import gf2x
from ..algebra.conway import conway_polynomial
from ..algebra.odd_field import to_text
from ..errors import InputError
from .expression import NAME, ExpressionError, evaluate
from .messages import shorten, show
from .notation import integer_formula, read_equation, read_integer
from .polynomials import BinaryPolynomials, OddPolynomials
from .table import SpecTable

MAX_DEGREE = 4096

Coefficients = tuple[int, ...]
"""A polynomial's coefficients, lowest first. The last one is not zero."""

_KEY = "modulus"
_LIST = re.compile(r"[\[({]?\s*+((?>(?:0|[1-9][0-9]{0,3})\b[\s,]*+){2,}+)[\])}]?")
_VARIABLE = re.compile(
    r"(?<![0-9a-z_])(?!0[xbo][0-9a-f])[0-9_]*+[^\W\d_\u00b2-\u00b9\u2070-\u2079]"
)
_EQUALS_ZERO = re.compile(r"=\s*+0$")
# These are SymPy's and galois's Poly(...), PARI's Mod(1, 2) and GAP's Z(2).
_POLY_CALL = re.compile(
    r"Poly\(([^,]+),(?: *\w+,)? *(?:modulus=|(?:domain=)?'?GF\()([0-9]{1,1300})\)?'?\)"
)
_RESIDUE = re.compile(r"Mod\((-?[0-9]+), *([0-9]{1,1300})\)")
_PRIMITIVE_ROOT = re.compile(r"\bZ\(([0-9]{1,9})\)")


def modulus_degree(table: SpecTable, p: int) -> int:
    """Returns the degree of the modulus, for a spec that gives no other."""
    if _is_conway(table):
        raise table.error("degree", 'missing. Add a line such as degree = 8, for "conway".')
    coefficients = _read(table, p)
    written = table.value(_KEY, "")
    if p == 2 and re.fullmatch("1[01]{2,}", str(written).strip()):
        bits = int(str(written), 2)
        if gf2x.is_irreducible(bits):
            raise table.error(
                _KEY,
                f"{show(written)} may be a decimal number or a string of bits. "
                f"Write {_line(_bits(bits))} or {_line(coefficients)}.",
            )
    return len(coefficients) - 1


def read_modulus(table: SpecTable, p: int, degree_key: str, degree: int) -> Coefficients:
    """Returns the modulus, which has the degree that `degree_key` gave but may be reducible."""
    if _is_conway(table):
        if found := conway_polynomial(p, degree):
            return found
        raise table.error(
            _KEY,
            f"python-flint offers no Conway polynomial of degree {degree} over {_base(p)}. "
            "Write the polynomial, or leave the key out to get the default.",
        )
    coefficients = _read(table, p)
    if len(coefficients) - 1 != degree:
        raise _wrong_degree(table, p, coefficients, degree_key, degree)
    return coefficients


def _wrong_degree(
    table: SpecTable, p: int, coefficients: Coefficients, degree_key: str, degree: int
) -> InputError:
    found = len(coefficients) - 1
    problem = f"{shorten(to_text(coefficients))} has degree {found}"
    if p != 2:
        problem += f" over {_base(p)}"
    if degree_key in ("order", "characteristic"):
        problem += f", but {degree_key} gives degree {degree}. Change one of them."
    else:
        problem += (
            f", but {degree_key} is {degree}. "
            f"Set {degree_key} = {found}, or give a modulus of degree {degree}."
        )
    if p == 2 and found < degree:
        completed = (*coefficients, *[0] * (degree - found - 1), 1)
        if gf2x.is_irreducible(as_mask(completed)):
            problem += f" If the top term is left out, write {_line(completed)}."
    return table.error(_KEY, problem)


def as_mask(coefficients: Coefficients) -> int:
    """Returns a binary polynomial as the integer whose bit i is the coefficient of x^i."""
    return sum(bit << exponent for exponent, bit in enumerate(coefficients))


def _is_conway(table: SpecTable) -> bool:
    written = table.value(_KEY, "")
    return isinstance(written, str) and written.strip().lower() == "conway"


def _read(table: SpecTable, p: int) -> Coefficients:
    written = table.value(_KEY, "")
    fix = f'Write it like "{_example(p)}".'
    if isinstance(written, str) and (listed := _LIST.fullmatch(written.strip())):
        return _read_list(table, p, [int(entry) for entry in re.findall("[0-9]+", listed[1])])
    if isinstance(written, list):
        return _read_list(table, p, written)
    try:
        if isinstance(written, str):
            text = _EQUALS_ZERO.sub("", _without_library_names(written.strip(), p))
            coefficients = read_equation(text, partial(_read_formula, p))
        elif isinstance(written, int) and not isinstance(written, bool):
            coefficients = _read_mask(p, written)
        else:
            raise table.error(_KEY, f"{show(written)} is not a polynomial. {fix}")
    except ExpressionError as error:
        raise table.error(_KEY, f"cannot read {show(written)}: {error}. {fix}") from None
    if len(coefficients) < 2:
        raise table.error(_KEY, f"{show(written)} is a constant over {_base(p)}. {fix}")
    return coefficients


def variable_of(table: SpecTable, p: int) -> str:
    """Returns the variable of a modulus that has been read, as it is written. The default is x."""
    written = table.value(_KEY, "") if _KEY in table and not _is_conway(table) else ""
    if not isinstance(written, str):
        return "x"
    text = _without_library_names(written.strip(), p)
    polynomial = _EQUALS_ZERO.sub("", text).rpartition("=")[2]
    names = re.findall(rf"(?<!\w)(?!0[xXbBoO][0-9a-fA-F])[0-9]*({NAME})", polynomial)
    is_mask = not _VARIABLE.search(integer_formula(polynomial))
    return "x" if is_mask or not names else str(names[-1])


def _without_library_names(text: str, p: int) -> str:
    def check(stated: str) -> None:
        if int(stated) != p:
            raise ExpressionError(f"it is over {_base(int(stated))}, not {_base(p)}")

    def first_argument(call: re.Match[str]) -> str:
        check(call[2])
        return f"({call[1]})"

    def primitive_root(call: re.Match[str]) -> str:
        check(call[1])
        linear = conway_polynomial(p, 1)
        if linear is None:
            raise ExpressionError(f"the value of {call[0]} is not known")
        return f"({p - linear[0]})"

    if call := _POLY_CALL.fullmatch(text):
        text = first_argument(call)
    return _PRIMITIVE_ROOT.sub(primitive_root, _RESIDUE.sub(first_argument, text))


def _read_formula(p: int, text: str) -> Coefficients:
    if not _VARIABLE.search(integer_formula(text)):
        return _read_mask(p, read_integer(text))
    ring: BinaryPolynomials | OddPolynomials
    if p == 2:
        ring = BinaryPolynomials(MAX_DEGREE)
        coefficients = _bits(evaluate(text, ring))
    else:
        ring = OddPolynomials(p, MAX_DEGREE)
        terms = evaluate(text, ring)
        coefficients = tuple(terms.get(i, 0) for i in range(max(terms, default=-1) + 1))
    # A stray word, or "x2 + 1" with its superscript lost, would pass for a polynomial of degree 1.
    if len(coefficients) == 2 and len(ring.unknown.name) > 1:
        raise ExpressionError(
            f'{show(ring.unknown.name)} is neither "conway" nor a power, which needs ^'
        )
    return coefficients


def _read_mask(p: int, mask: int) -> Coefficients:
    if p != 2:
        raise ExpressionError(
            f"it is a constant over {_base(p)}, and only characteristic 2 takes a bit mask"
        )
    if mask < 0:
        raise ExpressionError("a bit mask cannot be negative")
    return _bits(BinaryPolynomials(MAX_DEGREE).bit_pattern(mask))


def _read_list(table: SpecTable, p: int, entries: Sequence[object]) -> Coefficients:
    numbers = [entry for entry in entries if type(entry) is int]
    if len(numbers) < max(2, len(entries)) or len(numbers) > MAX_DEGREE + 1:
        raise table.error(_KEY, f'this list is no polynomial. Write it like "{_example(p)}".')
    if p != 2 or set(numbers) <= {0, 1}:
        rising = tuple(number % p for number in numbers)
        lines = dict.fromkeys([_line(rising), _line(rising[::-1])])
        raise table.error(
            _KEY, f"a list of coefficients has no known order. Write {' or '.join(lines)}."
        )
    if len(set(numbers)) < len(numbers) or min(numbers) < 0 or max(numbers) > MAX_DEGREE:
        raise table.error(
            _KEY, f"give each exponent once, from 0 to {MAX_DEGREE}, like [8, 4, 3, 1, 0]."
        )
    if 0 not in numbers:
        raise table.error(
            _KEY,
            "the list lacks the exponent 0. Give every exponent from the degree down to 0, "
            "like [8, 4, 3, 1, 0].",
        )
    return _bits(sum(1 << exponent for exponent in numbers))


def _bits(mask: int) -> Coefficients:
    return tuple((mask >> exponent) & 1 for exponent in range(mask.bit_length()))


def _line(coefficients: Coefficients) -> str:
    return f"modulus = {show(to_text(coefficients))}"


def _example(p: int) -> str:
    return "x^8 + x^4 + x^3 + x + 1" if p == 2 else "x^18 - 3"


def _base(p: int) -> str:
    return f"GF({p})" if p.bit_length() <= 64 else "GF(p)"
