"""Sorts the lines of a C kernel into its frame, its declarations and its statements."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from ...ir import CARRY, INDEX, W64, Type
from ...ir.names import letter
from ...targets import Target
from .lifting import UnreadableError

VARIABLE = r"[iwfxyz]+\d+"
_CONSTANT = re.compile(
    r"static const (\w+) (c\d+) = "
    r"\{((?:\(long long\)0x[0-9a-f]{1,16}ull(?:, )?)+)\};"
)
_CONSTANTS_HERE = "constants", 0  # stands for them among the lines around the code

Line = tuple[int, str]


def c_types(target: Target) -> Mapping[Type, str]:
    """Gives the C type of each of the target's vectors."""
    return target.dialect.types if target.dialect else {}


@cache
def vector_types(target: Target) -> dict[str, Type]:
    """Gives the type that each of the target's C types of vectors stands for."""
    return {name: kind for kind, name in c_types(target).items()}


def variable_types(target: Target) -> dict[str, Type]:
    """Gives a variable's type by the letters of its name. C does not tell an index from a word."""
    kinds = (W64, CARRY, *vector_types(target).values())
    return {letter(INDEX): W64} | {letter(kind): kind for kind in kinds}


@cache
def _declaration(target: Target) -> re.Pattern[str]:
    """Matches a declaration of variables whose names all tell their type."""
    return re.compile(
        "|".join(
            rf"{c_types(target).get(kind, 'uint64_t')} {start}\d+(?:, {start}\d+)*;"
            for start, kind in variable_types(target).items()
        )
    )


def _lines(text: str) -> list[Line]:
    if re.search(r"\\\s*\n|\?\?|[^\n\t -~]", text.replace("\r\n", "\n")):
        raise UnreadableError("a continued line, a trigraph or a control character")

    def blanked(comment: re.Match[str]) -> str:
        if "\n" in comment[0] and text[comment.end() :].partition("\n")[0].strip():
            raise UnreadableError("code follows a comment of several lines")
        return " " + "\n" * comment[0].count("\n")

    bare = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", blanked, text)
    numbered = ((n, " ".join(line.split())) for n, line in enumerate(bare.split("\n"), 1))
    return [(number, line) for number, line in numbered if line]


class Parts(NamedTuple):
    frame: list[str]  # the lines around the code
    constants: list[str]
    variables: set[str]
    statements: list[Line]


def sort_lines(text: str, target: Target) -> Parts:
    """Sorts the lines of a file.

    A name is declared only before the statements, so that none hides another. A line of the frame
    that follows a statement says how many more come, so that it cannot move among them.
    """
    frame: list[tuple[str, int]] = []
    constants: list[str] = []
    variables: list[str] = []
    statements: list[Line] = []
    inside = False
    for number, line in _lines(text):
        constant = _CONSTANT.fullmatch(line)
        if not inside and constant and constant[1] in vector_types(target):
            constants.append(line)
            frame += [] if frame[-1:] == [_CONSTANTS_HERE] else [_CONSTANTS_HERE]
        elif inside and not statements and _declaration(target).fullmatch(line):
            variables += re.findall(rf" ({VARIABLE})", line)
        elif inside and not re.match(r"(const )?uint8_t |_Alignas|\(void\)|wipe\(|#", line):
            statements.append((number, line))
        else:
            frame.append((line, len(statements)))
            inside |= line == "{"
    names = [*variables, *(line.split()[3] for line in constants)]
    if len(set(names)) < len(names):
        raise UnreadableError("a name is declared twice")
    placed = [f"{line} before {len(statements) - at}" if at else line for line, at in frame]
    return Parts(placed, constants, set(variables), statements)
