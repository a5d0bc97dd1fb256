"""Pieces of error messages. What a user typed is shown short and on one line."""

from __future__ import annotations

import difflib
import json
from collections.abc import Iterable

_LONGEST = 60


def shorten(text: str) -> str:
    """Returns the text, with its middle left out if it is long."""
    if len(text) <= _LONGEST:
        return text
    return f"{text[: _LONGEST - 25]} ... {text[-20:]}"


def show(value: object) -> str:
    """Returns a value as TOML would write it, or its kind if that would be long."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) and value.bit_length() > 128:
        return f"a number of {value.bit_length()} bits"
    if isinstance(value, str):
        return json.dumps(shorten(value), ensure_ascii=not value.isprintable())
    if isinstance(value, list):
        return "a list"
    if isinstance(value, dict):
        return "a table"
    return str(value)


def closest(word: str, known: Iterable[str]) -> str | None:
    """Returns the known word that was probably meant."""
    matches = difflib.get_close_matches(word[:_LONGEST].lower(), list(known), n=1)
    return matches[0] if matches else None


def similar(name: str, known: Iterable[str]) -> str | None:
    """Returns the name that was probably meant, where letter case counts."""
    by_lower = {one.lower(): one for one in known}
    return by_lower.get(closest(name, by_lower) or "")


def suggest(word: str, known: Iterable[str]) -> str:
    """Returns the fix for a word that is not one of the known ones."""
    choices = list(known)
    listing = f"Use one of: {', '.join(choices)}."
    match = closest(word, choices)
    return f'Did you mean "{match}"? {listing}' if match else listing
