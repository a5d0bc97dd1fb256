"""Refuses assembly text that another build might assemble otherwise than this machine does.

The object shows what one assembler made of the text, with one set of predefined macros and for one
format. So whatever could tell builds apart must be as fieldsmith wrote it: the preprocessor's
lines, all that stands under a condition, and the directives. Only plain lines may be edited.
"""

import re
from itertools import groupby

from ..lifting import UnreadableError
from .assembler import Source

_COMMENTS = {
    "asm": re.compile(r"""("[^"\n]*"|'[^'\n]*'|`[^`\n]*`)|;.*"""),
    "S": re.compile(r"""("(?:[^"\\\n]|\\.)*"|'.)|/\*[\s\S]*?\*/|//.*"""),
}
_PLAIN = {
    "asm": re.compile(r'%use smartalign|[\w .,:+\-*()\[\]{}$"<>=]*'),
    "S": re.compile(
        r"(?:LOCAL\(\w+\): ?)?"
        r"(?:(?:\{disp32\} )?(?:[a-z]\w*|\.(?:byte|long|quad|balign|cfi_\w+))"
        r"(?: [\w .,+\-*()\[\]{}]*)?)?"
    ),
}
_READS_A_FILE = re.compile(r"(?i)(?:[%#.] *(?:include|import|embed)|\bincbin)\b")
_CONDITION = re.compile(r"[%#] ?(if|el|endif)")
_MAY_BE_A_MACRO = re.compile(r"\b(?:_\w*|(?=[a-zA-Z])\w*[A-Z]\w*|linux|unix)\b")

_Conditions = tuple[str, ...]


def _lines(source: Source) -> list[tuple[str, _Conditions]]:
    """Returns the lines without comments, each with the conditions that it stands under."""
    text = source.text.replace("\r\n", "\n")
    if re.search(r"\\\s*\n|\?\?|[^\n\t -~]", text):
        raise UnreadableError("a continued line, a trigraph or a control character")
    bare = _COMMENTS[source.suffix].sub(lambda found: found[1] or " ", text)
    if _READS_A_FILE.search(bare):
        raise UnreadableError("it includes another file")
    lines = []
    conditions: _Conditions = ()
    for line in filter(None, (" ".join(line.split()) for line in bare.split("\n"))):
        if found := _CONDITION.match(line):
            conditions = conditions if found[1] == "if" else conditions[:-1]
            conditions += () if found[1] == "endif" else (line,)
        lines.append((line, conditions))
    return lines


def _outline(source: Source, usual: _Conditions) -> tuple[list[list[str]], set[str]]:
    """Returns the runs of lines, with those of plain lines emptied, and what may be their macros.

    `usual` are the conditions under which the code stands.
    """

    def is_plain(line: tuple[str, _Conditions]) -> bool:
        return line[1] == usual and _PLAIN[source.suffix].fullmatch(line[0]) is not None

    runs = []
    macros: set[str] = set()
    for plain, run in groupby(_lines(source), is_plain):
        texts = [text for text, _ in run]
        runs.append([] if plain else texts)
        macros.update(_MAY_BE_A_MACRO.findall("\n".join(texts)) if plain else ())
    return runs, macros


def check_source(source: Source, written: str | None) -> None:
    """`written` is the text as fieldsmith writes it. Without it, only includes are refused."""
    if written is None:
        _lines(source)
    elif source.text != written:
        original = Source(written, source.suffix)
        usual = dict(_lines(original))["endbr64"]
        (runs, macros), (expected, known) = _outline(source, usual), _outline(original, usual)
        if runs != expected:
            raise UnreadableError("its directives, macros or conditions are not this kernel's")
        if unknown := macros - known:
            raise UnreadableError(f"{min(unknown)} may be a macro, which builds may define apart")
