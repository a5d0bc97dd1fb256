"""A set's name and prefix become C identifiers and file names, so they must be fit for both."""

from __future__ import annotations

import re

from .messages import show

MAX_LENGTH = 64

_C_KEYWORDS = """
    alignas alignof asm auto bool break case char const constexpr continue default do double else
    enum extern false float for goto if inline int long nullptr register restrict return short
    signed sizeof static static_assert struct switch thread_local true typedef typeof
    typeof_unqual union unsigned void volatile while
"""

# <name>.h would hide a system header from everything that is compiled with its folder.
_SYSTEM_HEADERS = """
    alloca assert complex cpuid ctype endian errno fcntl features fenv immintrin inttypes limits
    locale math pthread setjmp signal stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib
    string strings threads time unistd wchar windows
"""

# With one of these prefixes, a function of the library would have the name of one in api.h.
NIST_PREFIXES = {"kem": ("crypto_kem",), "signature": ("crypto", "crypto_sign")}


def prefix_problem(text: str, is_whole: bool = True) -> str | None:
    """Returns why the text cannot start C symbols, or None if it can.

    One that is never a whole symbol may be a keyword.
    """
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        return f"{show(text)} is not a C identifier"
    if text.startswith("_"):
        return f"{show(text)} starts with an underscore, which C reserves"
    if is_whole and text in _C_KEYWORDS.split():
        return f"{show(text)} is a C keyword"
    if len(text) > MAX_LENGTH:
        return f"{show(text)} is longer than the limit of {MAX_LENGTH} characters"
    return None


def name_problem(text: str) -> str | None:
    """Returns why the text cannot name a set, or None if it can."""
    if text.lower() in _SYSTEM_HEADERS.split():
        return f"{show(text)} would hide the system header {text.lower()}.h"
    return prefix_problem(text)


def usable_like(text: str) -> str:
    """Returns a valid name that resembles the text."""
    name = "_".join(re.findall(r"[A-Za-z0-9]+", text))[: MAX_LENGTH - 4] or "my_set"
    return f"set_{name}" if name_problem(name) else name
