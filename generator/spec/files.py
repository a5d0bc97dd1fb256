"""Reads text and TOML files however an editor saved them, up to a stated size."""

from __future__ import annotations

import math
import re
import tomllib
from pathlib import Path
from typing import Any

import charset_normalizer

from ..errors import InputError
from .messages import shorten

MAX_SPEC_BYTES = 256 * 1024

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_DOS_END_MARK = "\x1a"
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f]")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\ufeff\u200b]")
_MARKDOWN_FENCE = re.compile(r"\A```[a-z]*$|^```(?=\s*\Z)", re.MULTILINE)
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_BOOLEAN = re.compile(r"=[ \t]*(true|false)\b", re.IGNORECASE)
# The TOML reader takes time and memory quadratic in the number of parts of a key.
_LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){32}""")


def read_text(path: Path, max_bytes: int) -> str:
    """Returns the file's text, with LF line ends, ordinary spaces and no Markdown fence."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    except ValueError:
        raise InputError(f"{str(path)!r} is not a possible file name.") from None
    if len(data) > max_bytes:
        raise InputError(f"{path}: too large. The limit is {max_bytes} bytes.")

    # Formulas and matrices look like noise beside prose. So no amount of noise rules an encoding
    # out, and only the start of the file is judged, though all of it must decode.
    decoded = charset_normalizer.from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        threshold=math.inf,
        steps=1,
        chunk_size=32,
        preemptive_behaviour=False,
    ).best()
    text = str(decoded).removesuffix(_DOS_END_MARK)
    if decoded is None or _CONTROL_CHARACTER.search(text):
        raise InputError(f"{path}: not a text file. Save it as plain text in UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _MARKDOWN_FENCE.sub("", _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text)))


def read_toml(path: Path) -> dict[str, Any]:
    """Returns the file's top-level table."""
    text = read_text(path, MAX_SPEC_BYTES)
    too_deep = f"{path}: nested too deeply. A spec needs no more than [tuning.<target>]."
    if _LONG_DOTTED_KEY.search(text):
        raise InputError(too_deep)
    try:
        return _parse_forgivingly(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(_syntax_message(path, text, str(error))) from None
    except RecursionError:
        raise InputError(too_deep) from None
    except ValueError:  # Python's own limit on decimal integers
        raise InputError(
            f"{path}: a number has thousands of digits. No key takes more than 4096 bits."
        ) from None


def _parse_forgivingly(text: str) -> dict[str, Any]:
    """Parses TOML, and failing that parses it again with curly quotes and `True` mended."""
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        mended = text.translate(_STRAIGHT_QUOTES)
        return tomllib.loads(_BOOLEAN.sub(lambda match: match[0].lower(), mended))


def _syntax_message(path: Path, text: str, problem: str) -> str:
    position = re.search(r"at line (\d+)", problem)
    lines = text.rstrip().split("\n")
    number = min(int(position[1]), len(lines)) if position else len(lines)
    if "overwrite" in problem or "twice" in problem:
        fix = "Give each key and each table once."
    elif "\\" in lines[number - 1]:
        fix = "Put text that has a backslash in single quotes: '3 \\cdot 2^{30} + 1'."
    else:
        fix = 'Write key = value, with words and formulas in quotes: modulus = "x^7 + x + 1".'
        if lines[number - 1].count('"') == 1:
            fix = 'Close the quotes. Text over several lines takes three at each end: """.'
    line = shorten(lines[number - 1].strip())
    return f"{path}: not valid TOML: {problem[:200]}.\n    {line}\n{fix}"
