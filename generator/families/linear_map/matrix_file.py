"""Reads a binary matrix from a text file, as people type it and as programs print it.

Comments, names and the spellings of entries go first, and every line keeps its number. Brackets
then say what a row is; without them, a line is a row. A size that the file states is checked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from ...errors import InputError
from ...spec.files import read_text
from ...spec.messages import show

MAX_SIDE = 1024
MAX_MATRIX_BYTES = 32 * 1024 * 1024

# A spreadsheet's #N/A or #REF! is a bad entry, not a comment.
_COMMENT = re.compile(
    r"(?:#(?!N/A|[A-Z/0]{3,8}[!?])|//|%(?<!\S%))[^\n]*|/\*(?>[^*/]++|\*(?!/)|/(?!\*))*+\*/"
)
_SPELLINGS = [
    # Spreadsheets and NumPy write 1.0, 1. or 1.000e+00.
    (r"(?<![\w.])([01])(?:\.0*(?:[eE][+-]?0+)?|[eE][+-]?0+)(?![\w.])", r"\1"),
    (r"Mod\(([01]), ?2\)", r"\1"),  # PARI
    (r"0\*Z\(2\)|False|false|FALSE", "0"),  # GAP, and booleans
    (r"Z\(2\)(?:\^0)?|True|true|TRUE", "1"),
    (r"\\left[(\[]|\\right[)\]]|\\hline|\\[\[\]]|\$", ""),  # LaTeX
    (r"\\begin\{(?:[pbB]?matrix|smallmatrix|array\}\{[clr| ]+)\}", "["),
    (r"\\end\{(?:[pbB]?matrix|smallmatrix|array)\}", "]"),
    (r"\\\\", ";"),
    (r"\[[-+]+\]", ""),  # Sage's line between blocks
    (r"[\u239b-\u23a6]", "|"),  # SymPy's tall brackets
]
_NAME = re.compile(
    r"\s*+[A-Za-z_][\w \t]*+"
    r"(?:\[(?P<rows>[0-9]{1,9})\]\[(?P<columns>[0-9]{1,9})\]|(?>\[\w*\])*+)[ \t]*+:?="
)
_CALL = re.compile(
    r"\s*+(?:\w+\.)?(?:(?:as)?array|(?:Immutable)?[Mm]atrix|[Mm]at|tensor|GF2?)\(\s*+"
    r"(?:GF\(2\)\s*+,\s*+)?"
    r"(?:(?P<rows>[0-9]{1,9})\s*+,\s*+(?:(?P<columns>[0-9]{1,9})\s*+,\s*+)?)?(?=[\[(])"
)
_CALL_END = re.compile(r"(?:,\s*+(?:dtype|order)\s*+=\s*+[\w.'\"]++\s*+){0,2}\)[\s;]*+\Z")
_SIZE_LINES = re.compile(
    r"\s*+(?:(?P<count>[0-9]{1,9})[ \t,;]*+\n\s*+)?"
    r"(?P<rows>[1-9][0-9]{0,8}+)(?:[ \t,;x\u00d7]++(?P<columns>[1-9][0-9]{0,8}+))?[ \t,;]*+\n"
)
_CLOSING = {"[": "]", "{": "}", "(": ")"}
_BRACKET = re.compile(r"[\[\]{}()]")
_SEPARATORS = " \t\f\n,;|&\"'"
_DROP_SEPARATORS = str.maketrans("", "", _SEPARATORS)
_NOT_A_BIT = re.compile(f"[^01{_SEPARATORS}]")
_EMPTY_CELL = re.compile(r"[01][ \t\"']*+[,;][ \t\"']*+[,;][ \t\"',;]*+[01]")
# At the end of a line, the dots are MATLAB's mark that the row goes on.
_ELLIPSIS = re.compile(r"\.\.\.(?![ \t]*+\n)|[\u2026\u22ee\u22ef]")
_LINE = re.compile(r"[^\n]+")
_MATLAB_ROW = re.compile(r"(?>\.\.\.[ \t]*+\n|[^;\n])++")
_WRAPPED_ROW = re.compile(r"(?>(?:,|\.\.\.)[ \t]*+\n|[^;\n])++")
_BIT_STRING_LIST = re.compile(r"(?>[\s\"']*+[01]{2,}+[\s\"']*+(?:,|\Z)){2,}+\s*+")
_FLAT_LIST = re.compile(r"\s*+[\[{(]((?>\s*+[01]\s*+,)*+\s*+[01]?\s*+)[\]})][\s;]*+")
_ONE_MATRIX = "the file holds more than one matrix. Keep one, or join their rows into one."


class _Problem(Exception):
    """The text is no matrix, because of what stands at `offset`."""

    def __init__(self, offset: int, message: str) -> None:
        super().__init__(message)
        self.offset = offset


@dataclass(frozen=True)
class _Span:
    """A piece of the text, with the offset at which it starts."""

    offset: int
    text: str

    def pieces(self, pattern: re.Pattern[str]) -> Iterator[_Span]:
        """Yields the matches of the pattern that hold more than separators."""
        for match in pattern.finditer(self.text):
            if match[0].strip(_SEPARATORS):
                yield _Span(self.offset + match.start(), match[0])

    @property
    def bits(self) -> str:
        return self.text.translate(_DROP_SEPARATORS)


@dataclass
class _Group:
    """A pair of brackets at two offsets, with the pairs directly inside it."""

    opening: int
    closing: int = 0
    inner: list[_Group] = field(default_factory=list)

    def content(self, text: str) -> _Span:
        return _Span(self.opening + 1, text[self.opening + 1 : self.closing])


def read_matrix(path: Path) -> list[str]:
    """Returns the rows, as strings of 0s and 1s of one length."""
    text = _COMMENT.sub(lambda match: _blank(match[0]), read_text(path, MAX_MATRIX_BYTES))
    for pattern, plain in _SPELLINGS:
        text = re.sub(pattern, plain, text)
    if "0" not in text:  # GAP's Display prints a dot for zero.
        text = re.sub(r"(?<!\S)\.(?!\S)", "0", text)
    try:
        rows = _read_rows(text)
    except _Problem as problem:
        line = text.count("\n", 0, problem.offset) + 1
        raise InputError(f"{path}, line {line}: {problem}") from None
    if not rows:
        raise InputError(f"{path}: no rows. Write one line of 0s and 1s for each output.")
    return rows


def _blank(text: str) -> str:
    """Returns as many spaces and line ends, so that what follows keeps its place."""
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _without(head: re.Match[str]) -> str:
    return _blank(head[0]) + head.string[head.end() :]


def _read_rows(text: str) -> list[str]:
    if ellipsis := _ELLIPSIS.search(text):
        raise _Problem(ellipsis.start(), "dots stand for missing entries. Print the whole matrix.")
    size = None
    if name := _NAME.match(text):
        text, size = _without(name), name
    if (call := _CALL.match(text)) and (end := _CALL_END.search(text, call.end())):
        text, size = _without(call)[: end.start()], call
    if size and size["rows"]:
        return _rows_of_size(text, size)
    try:
        return _checked(_row_spans(text))
    except _Problem:
        # Size lines such as "10 10" look like rows, but they never have a row's length.
        size = _SIZE_LINES.match(text)
        if not size or not _is_size(size):
            raise
    if size["count"] and int(size["count"]) != 1:
        raise _Problem(size.start("count"), _ONE_MATRIX)
    return _rows_of_size(_without(size), size)


def _is_size(lines: re.Match[str]) -> bool:
    """Says whether the first lines state a size, rather than being short or damaged rows."""
    rows, columns = int(lines["rows"]), int(lines["columns"] or lines["rows"])
    if lines["count"] and not lines["columns"]:
        return False
    if rows == 1 and columns <= 2 and not lines["count"]:
        return False
    if max(rows, columns) > MAX_SIDE:
        return False
    below = lines.string[lines.end() :]
    has_other_digits = re.search("[2-9]", lines[0]) is not None
    return has_other_digits or below.count("0") + below.count("1") == rows * columns


def _rows_of_size(text: str, size: re.Match[str]) -> list[str]:
    """Returns the rows under a stated size, which also cuts a flat list of entries into rows."""
    # Sage takes a lone number for the rows and Magma for the columns, so it must be both.
    height, stated_width = int(size["rows"]), int(size["columns"] or size["rows"])
    spans = _row_spans(text)
    if flat := _FLAT_LIST.fullmatch(text):
        bits = flat[1].translate(_DROP_SEPARATORS)
        if bits and len(bits) == height * stated_width:
            starts = range(0, len(bits), stated_width)
            spans = (_Span(flat.start(1), bits[at : at + stated_width]) for at in starts)
    rows = _checked(spans)
    width = len(rows[0]) if rows else 0
    if (len(rows), width) != (height, stated_width):
        raise _Problem(
            size.start("rows"),
            f"this says {height} rows and {stated_width} columns, but the matrix has {len(rows)} "
            f"and {width}. Correct the one that is wrong, and write only 0s and 1s in rows.",
        )
    return rows


def _row_spans(text: str) -> Iterable[_Span]:
    groups = _bracket_groups(text)
    if not groups:
        return _unbracketed_rows(_Span(0, text))
    _check_between(text, 0, groups, len(text))
    if text.count("'") == 1:
        raise _Problem(text.index("'"), "a ' may mean the transpose. Write out the matrix itself.")
    if len(groups) > 1:
        return _bracketed_lines(text, groups)
    (outer,) = groups
    if not outer.inner:
        return _flat_rows(outer.content(text))
    _check_between(text, outer.opening + 1, outer.inner, outer.closing)
    rows = [row.content(text) for row in outer.inner]
    for row in rows:
        if _has_rows_in_it(row):
            raise _Problem(row.offset, _ONE_MATRIX)
    return rows


def _bracket_groups(text: str) -> list[_Group]:
    """Returns the outermost pairs of brackets."""
    whole = _Group(0)
    stack = [whole]
    for bracket in _BRACKET.finditer(text):
        at = bracket.start()
        if bracket[0] in _CLOSING:
            if len(stack) > 2:
                raise _Problem(at, "brackets are three deep. Give one matrix, as a list of rows.")
            if len(stack[-1].inner) == MAX_SIDE:
                raise _too_many_rows(at)
            stack[-1].inner.append(_Group(at))
            stack.append(stack[-1].inner[-1])
        elif len(stack) > 1 and bracket[0] == _CLOSING[text[stack[-1].opening]]:
            stack.pop().closing = at
        else:
            raise _Problem(at, f"{show(bracket[0])} closes nothing. Match the brackets.")
    if len(stack) > 1:
        at = stack[-1].opening
        raise _Problem(at, f"{show(text[at])} is never closed. Check that the file is whole.")
    return whole.inner


def _check_between(text: str, start: int, groups: list[_Group], end: int) -> None:
    """Refuses anything but separators around the groups."""
    starts = [start, *(group.closing + 1 for group in groups)]
    ends = [*(group.opening for group in groups), end]
    for first, last in zip(starts, ends, strict=True):
        for stray in _Span(first, text[first:last]).pieces(_LINE):
            if first != start and stray.text.rstrip().endswith("="):
                raise _Problem(stray.offset, _ONE_MATRIX)
            raise _Problem(
                stray.offset,
                f"found {show(stray.text.strip())} outside the rows' brackets. "
                "Remove it, or start its line with #.",
            )


def _unbracketed_rows(whole: _Span) -> Iterable[_Span]:
    lines = list(_checked_count(whole.pieces(_LINE)))
    if len(lines) == 1:
        if _has_rows_in_it(lines[0]):
            return lines[0].pieces(_MATLAB_ROW)
        if _BIT_STRING_LIST.fullmatch(lines[0].text):
            raise _Problem(
                lines[0].offset, "this may be one row or several. Write one row on each line."
            )
    for line in lines:
        if _has_rows_in_it(line):
            raise _Problem(
                line.offset, 'a ";" here may or may not end a row. Write one row on each line.'
            )
    return lines


def _has_rows_in_it(span: _Span) -> bool:
    """Says whether semicolons part whole rows, and not single entries as a spreadsheet's do."""
    if ";" not in span.text:
        return False
    filled = [bits for part in span.text.split(";") if (bits := part.translate(_DROP_SEPARATORS))]
    return len(filled) > 1 and all(len(part) > 1 for part in filled)


def _has_cells(line: _Span) -> bool:
    """Says whether semicolons part single entries."""
    lengths = [len(entry.bits) for entry in line.pieces(_MATLAB_ROW)]
    return len(lengths) > 1 and set(lengths) == {1}


def _flat_rows(content: _Span) -> Iterable[_Span]:
    """Returns the rows within a single pair of brackets."""
    if _BIT_STRING_LIST.fullmatch(content.text):
        return content.pieces(re.compile("[01]+"))
    if "\n" in content.text.strip() and all(map(_has_cells, content.pieces(_LINE))):
        return content.pieces(_LINE)
    # Where semicolons end the rows, a line that ends with a comma goes on in the next.
    pattern = _WRAPPED_ROW if ";" in content.text.strip(_SEPARATORS) else _MATLAB_ROW
    return (
        _Span(row.offset, re.sub(r"\.\.\.(?=[ \t]*\n)", "   ", row.text))
        for row in content.pieces(pattern)
    )


def _bracketed_lines(text: str, groups: list[_Group]) -> list[_Span]:
    """Returns rows that have brackets of their own but none around them all, as Sage prints."""
    rows = [group.content(text) for group in groups]
    for group, row in zip(groups, rows, strict=True):
        lengths = [len(line.bits) for line in row.pieces(_LINE)]
        is_block = len(lengths) > 1 and len(set(lengths)) == 1 and lengths[0] > 1
        if group.inner or is_block or _has_rows_in_it(row):
            raise _Problem(groups[1].opening, _ONE_MATRIX)

    gaps = [text[above.closing : below.opening] for above, below in pairwise(groups)]
    if any("\n" in gap for gap in gaps):
        for gap, row in zip(gaps, rows[1:], strict=True):
            if "\n" not in gap and "," not in gap and ";" not in gap:
                raise _Problem(
                    row.offset, "this line may be one row or several. Write one row on each line."
                )
    side = len(rows[0].bits)
    after_blank_lines = [i for i, gap in enumerate(gaps, 1) if re.search(r"\n[ \t]*+\n", gap)]
    squares = list(range(side, len(rows), max(side, 1)))
    if side > 1 and squares and after_blank_lines == squares:
        raise _Problem(rows[side].offset, _ONE_MATRIX)
    return rows


def _too_many_rows(offset: int) -> _Problem:
    return _Problem(offset, f"more rows than the limit of {MAX_SIDE}. Split the matrix.")


def _checked_count(spans: Iterable[_Span]) -> Iterator[_Span]:
    for number, span in enumerate(spans):
        if number == MAX_SIDE:
            raise _too_many_rows(span.offset)
        yield span


def _checked(spans: Iterable[_Span]) -> list[str]:
    rows: list[str] = []
    for span in _checked_count(spans):
        if stray := _NOT_A_BIT.search(span.text):
            raise _Problem(
                span.offset + stray.start(),
                f"found {show(stray[0])} in {show(span.text.strip())}. "
                "Write one matrix of 0s and 1s, and start any other line with #.",
            )
        bits = span.bits
        if not bits or _EMPTY_CELL.search(span.text):
            raise _Problem(span.offset, "an entry is empty. Write 0 or 1 there.")
        if len(bits) > MAX_SIDE:
            raise _Problem(
                span.offset,
                f"{len(bits)} columns are past the limit of {MAX_SIDE}. Split the matrix.",
            )
        if rows and len(bits) != len(rows[0]):
            raise _Problem(
                span.offset,
                f"this row has {len(bits)} columns, but the first has {len(rows[0])}. "
                "Give every row the same length.",
            )
        rows.append(bits)
    return rows
