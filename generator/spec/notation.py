"""Rewrites what people paste from standards, papers and algebra systems as plain formulas."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

from .expression import ExpressionError, Integers, evaluate
from .messages import show

T = TypeVar("T")

# In a TOML string with double quotes, the \t of \times is a tab.
_LATEX_PRODUCT = re.compile(r"\\cdot|\\times|\\ast|\times")
_LATEX_LAYOUT = re.compile(r"\\(?:left|right|[bB]igg?[lr]?)(?![a-z])|\\[,;:! ()\[\]]|\$|`")
_LATEX_LETTER = re.compile(r"\\(?=[A-Za-z])")
_CONTINUED_LINE = re.compile(r"\\\n\s*+")
_MAGMA_VARIABLE = re.compile(r"\$\.1(?!\d)")
# "p =", "f(x) :=", "p_{256} =", or OpenSSL's "Prime:".
_LABEL = re.compile(r"[^\W\d]\w*+(?:\{\w+\})?(?:\(\w+\))?\s*+:?=|[A-Za-z]{3,}+:(?=\s)")

_HEX_GROUPS = re.compile(r"0x[0-9a-f]++(?>[\s:]++[0-9a-f]{2,}+)++")
_HEX_BYTES = re.compile(r"[0-9a-f]{2}(?>:\s*+[0-9a-f]{2})++")
_BARE_GROUPS = re.compile(r"[0-9a-f]++(?>\s++[0-9a-f]++)*+")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(?>[,' ][0-9]{3})++")
_HEX_WORDS = re.compile(r"[0-9]{1,8}(?>\s++[0-9]{8})++")
_C_SUFFIX = re.compile(r"\b(0x[0-9a-f]++|[0-9]++)(?:ul{0,2}|l{1,2}u?)\b")
_POWER_OF_TEN = re.compile(r"\b([0-9]++)e([0-9]++)\b(?=\s*[-+])")
_MIN_BARE_HEX_DIGITS = 8
_MIN_WRAPPED_DECIMAL_DIGITS = 20


def read_equation(text: str, read_side: Callable[[str], T]) -> T:
    """Returns the value of "formula", "name = formula" or "name = formula = formula"."""
    text = plain(text)
    if label := _LABEL.match(text):
        text = text[label.end() :]
    sides = text.split("=")
    if len(sides) > 4:
        raise ExpressionError('it has too many "="')
    first, *others = (read_side(side.strip()) for side in sides)
    if any(other != first for other in others):
        raise ExpressionError('the two sides of its "=" differ')
    return first


def plain(text: str) -> str:
    """Returns the text without LaTeX's markup, continued lines or a closing punctuation mark."""
    text = _MAGMA_VARIABLE.sub("x", _CONTINUED_LINE.sub("", text))
    text = _LATEX_LAYOUT.sub(" ", _LATEX_PRODUCT.sub("*", text))
    text = _LATEX_LETTER.sub(" ", text).strip()
    return text[:-1].rstrip() if text.endswith((";", ",", ".")) else text


def read_integer(text: str) -> int:
    """Returns the value of a formula without variables, or of one number in groups of digits."""
    return evaluate(integer_formula(text), Integers())


def integer_formula(text: str) -> str:
    """Joins a number that is written in groups, and respells 1ULL and 1e9 + 7."""
    text = text.lower()
    digits = re.sub(r"[\s:,']", "", text)
    if _HEX_GROUPS.fullmatch(text) or _THOUSANDS.fullmatch(text):
        return digits
    if _HEX_BYTES.fullmatch(text):
        return f"0x{digits}"
    if _BARE_GROUPS.fullmatch(text) and not re.fullmatch("0b[01]+", text):
        if not digits.isdigit() and len(digits) >= _MIN_BARE_HEX_DIGITS:
            return f"0x{digits}"
        if not digits.isdigit() and text[0].isdigit() and len(digits) > 2:
            raise ExpressionError(f"if it is hexadecimal, write {show('0x' + digits)}")
        if _HEX_WORDS.fullmatch(text):
            raise ExpressionError(
                "its groups of digits may be decimal or hexadecimal; join them, or put 0x in front"
            )
        if digits.isdigit() and len(digits) >= _MIN_WRAPPED_DECIMAL_DIGITS:
            return digits
    return _POWER_OF_TEN.sub(r"\1*10^\2", _C_SUFFIX.sub(r"\1", text))
