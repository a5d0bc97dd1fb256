"""Joins an output's C files into one.

Files of different targets use the same private names, so each file's own names get its number.
Headers that all files share are included once; any other is copied into each file that uses it.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping

from .render import render

_INCLUDE = re.compile(r'(?m)^#include "(.+)"\n')
_NOT_CODE = re.compile(r'(?s)/\*.*?\*/|"(?:\\.|[^"\\\n])*"|(?m:^#include <.*?>)')
_WORD = re.compile(rf"{_NOT_CODE.pattern}|\b[A-Za-z_]\w*")
_TOKEN = re.compile(r"\w+|\S")


def _is_shared(path: str) -> bool:
    return not path.startswith("src/") or bool(
        re.fullmatch(r"src/(config|runtime/\w+|\w+/kernels)\.h", path)
    )


def _declared(code: str) -> Iterator[str]:
    """Yields the enumerators, types, static functions and static variables at file scope."""
    tokens = _TOKEN.findall(re.sub(r"(?m)^#(?:.*\\\n)*.*", "", code))
    nesting: list[str] = []
    seen: set[str] = set()  # the words of the declaration so far
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in "({[":
            nesting.append(token)
        elif token in ")}]":
            nesting.pop()
            if token == "}" and not nesting and "typedef" not in seen:
                seen = set()
        elif nesting == ["{"] and "enum" in seen and before in "{,":
            yield token
        elif not nesting and token == ";":
            seen = set()
        elif not nesting:
            private = seen & {"static", "typedef"} and "=" not in seen
            if private and token.isidentifier() and token[0] != "_" and after in "([=;,":
                yield token
            seen.add(token)


def made_private(text: str, number: int) -> str:
    """Gives a file's number to each name that only the file can see."""
    code = _NOT_CODE.sub(" ", text)
    own = {*_declared(code), *re.findall(r"(?m)^#define ([A-Za-z]\w*)", code)}
    return _WORD.sub(lambda word: f"{word[0]}_{number}" if word[0] in own else word[0], text)


def join_sources(texts: Mapping[str, str], name: str) -> str:
    """`texts` has every file under src/ by its path. The result stands beside <name>.h."""
    pieces: list[str] = []
    included = {f"{name}.h"}

    def expand(path: str) -> str:
        def include(match: re.Match[str]) -> str:
            header = posixpath.normpath(posixpath.join(posixpath.dirname(path), match[1]))
            if not _is_shared(header):
                return expand(header)
            if header not in included:
                included.add(header)
                pieces.append(expand(header))
            return ""

        return _INCLUDE.sub(include, texts[path])

    # A target's kernels.h redefines a macro, so each target's files stay together. api.c is last.
    sources = sorted(
        (p for p in texts if re.fullmatch(r"src/.*\.c", p)), key=lambda p: (p == "src/api.c", p)
    )
    for number, path in enumerate(sources):
        text = expand(path)
        pieces.append(f"/* ---- {path} ---- */\n{made_private(text, number)}")
    return render("single_file.c.j2", name=name, pieces=pieces)
