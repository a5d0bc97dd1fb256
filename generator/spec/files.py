"""Reads text and TOML files however an editor saved them, up to a stated size."""

from __future__ import annotations

import codecs
import re
import tomllib
from pathlib import Path
from typing import Any

from ..errors import InputError
from .messages import shorten

MAX_SPEC_BYTES = 256 * 1024

# UTF-32 comes first, because its little-endian mark starts like that of UTF-16.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f]")
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u3000]")
_INVISIBLE = re.compile("[\ufeff\u200b]")
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_BOOLEAN = re.compile(r"=[ \t]*(true|false)\b", re.IGNORECASE)
# The TOML reader takes time and memory quadratic in the number of parts of a key.
_LONG_DOTTED_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){32}""")


def read_text(path: Path, max_bytes: int) -> str:
    """The file's text, with LF line ends and ordinary spaces."""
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

    text = _decode(data)
    if text is None or _CONTROL_CHARACTER.search(text):
        raise InputError(f"{path}: not a text file. Save it as plain text in UTF-8.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text))


def _decode(data: bytes) -> str | None:
    for encoding in _likely_encodings(data):
        try:
            return data.decode(encoding).removesuffix("\x1a")  # the end mark of DOS
        except UnicodeDecodeError:
            continue
    return None


def _likely_encodings(data: bytes) -> tuple[str, ...]:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return (encoding,)
    # Without a mark, UTF-16 shows in the zero byte of the first character.
    if data[:1] == b"\0":
        return ("utf-16-be",)
    if data[1:2] == b"\0":
        return ("utf-16-le",)
    return ("utf-8", "cp1252")


def read_toml(path: Path) -> dict[str, Any]:
    """The file's top-level table."""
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
    """Parse as TOML; failing that, after mending curly quotes and `True`."""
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
    else:
        fix = 'Write key = value, with words and formulas in quotes: modulus = "x^7 + x + 1".'
    line = shorten(lines[number - 1].strip())
    return f"{path}: not valid TOML: {problem[:200]}.\n    {line}\n{fix}"
