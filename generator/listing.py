"""`fieldsmith list` shows the shipped sets, with those that are fit for use first."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from . import catalogue
from .columns import aligned
from .errors import InputError
from .families import FAMILIES, family_of
from .family import Family
from .spec.messages import closest, show

_WIDTH = 120
# The words with which a status may begin, from the gravest warning down.
_WARNINGS = ("broken", "research only", "not for new designs")


def matching_sets(word: str) -> list[Family[Any]]:
    """Returns the sets with the word in name or family. Fields come first, broken schemes last."""

    def position(one: Family[Any]) -> tuple[object, ...]:
        warnings = (one.security().startswith(warning) for warning in _WARNINGS)
        return *warnings, one.is_scheme, one.spec.family

    word = word.strip().lower()
    specs = (s for s in catalogue.shipped() if word in s.name.lower() or word in s.family)
    return sorted(map(family_of, specs), key=position)


def as_records(sets: Sequence[Family[Any]]) -> list[dict[str, object]]:
    return [
        {"name": s.spec.name, "family": s.spec.family, "sizes": s.sizes(), "security": s.security()}
        for s in sets
    ]


def as_text(sets: Sequence[Family[Any]], word: str) -> str:
    """Returns a table for each family."""
    if not sets:
        match = closest(word, [*FAMILIES, *(spec.name for spec in catalogue.shipped())])
        hint = f'Did you mean "{match}"? ' if match else ""
        raise InputError(
            f"list: no shipped set has {show(word)} in its name or family.\n"
            f"{hint}The families are: {', '.join(FAMILIES)}."
        )
    families = groupby(sets, key=lambda one: one.spec.family)
    tables = ("\n".join(_table(list(own))) for _, own in families)
    return "\n\n".join([*tables, "Sizes are in bytes."])


def _table(sets: Sequence[Family[Any]]) -> Iterator[str]:
    """Yields a row for each set. A scheme's has its verdict, and a note below has the reasons."""
    sizes = list(dict.fromkeys(what for one in sets for what in one.sizes()))
    notes = list(dict.fromkeys(one.security() for one in sets if one.is_scheme))
    rows = [["name", "family", *(what.replace("_", " ") for what in sizes), "security"]]
    for one in sets:
        status = one.security()
        if status in notes:
            verdict = textwrap.shorten(status.split(":")[0].split(" (")[0], 32, placeholder=" ...")
            status = f"{verdict} [{notes.index(status) + 1}]"
        figures = (str(one.sizes().get(what, "-")) for what in sizes)
        rows.append([one.spec.name, one.spec.family, *figures, status])
    yield from aligned(rows, right=slice(2, -1))
    for number, note in enumerate(notes, 1):
        yield from textwrap.wrap(
            f"  [{number}] {note}", _WIDTH, subsequent_indent=" " * 6, break_on_hyphens=False
        )
