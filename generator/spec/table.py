"""Typed access to one TOML table. Every complaint names the file and the key."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ..errors import InputError
from .messages import shorten, show, suggest


class SpecTable:
    """A table whose keys are read regardless of letter case, and with `-` standing for `_`."""

    def __init__(self, path: Path, entries: Mapping[str, object], heading: str = "") -> None:
        self.path = path
        self._heading = heading
        self._entries: dict[str, object] = {}
        for written, value in entries.items():
            key = written.strip().lower().replace("-", "_")
            if key in self._entries:
                raise self.error(key, "given twice, in different spellings. Keep one.")
            self._entries[key] = value

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def error(self, key: str, message: str) -> InputError:
        """Returns the exception to raise about one key."""
        shown = shorten(key) if key.isprintable() and key else show(key)
        return InputError(f"{self.path}: {self._heading}{shown}: {message}")

    def allow_only(self, known: Sequence[str], hints: Mapping[str, str] | None = None) -> None:
        """Refuses other keys. `hints` has the fix for keys that are known to go astray."""
        for key in self._entries:
            if key in known:
                continue
            if hints and key in hints:
                raise self.error(key, f"unknown key here. {hints[key]}")
            raise self.error(key, f"unknown key. {suggest(key, known)}")

    def value(self, key: str, example: str) -> object:
        """Returns a required value of any type."""
        if key not in self._entries:
            raise self.error(key, f"missing. Add a line such as {key} = {example}.")
        return self._entries[key]

    def integer(self, key: str, low: int, high: int, why: str = "") -> int:
        """Returns a required integer from low to high. `why` explains the bounds."""
        wanted = f"an integer from {low} to {high}" + (f" ({why})" if why else "")
        if key not in self._entries:
            raise self.error(key, f"missing. Set it to {wanted}.")
        value = self._entries[key]
        if isinstance(value, bool) or not isinstance(value, int):
            quotes = ", without quotes" if isinstance(value, str) else ""
            raise self.error(key, f"{show(value)} is not an integer. Give {wanted}{quotes}.")
        if not low <= value <= high:
            raise self.error(key, f"{show(value)} is out of range. Give {wanted}.")
        return value

    def flag(self, key: str) -> bool:
        """Returns an optional boolean, false by default."""
        value = self._entries.get(key, False)
        if not isinstance(value, bool):
            raise self.error(
                key, f"{show(value)} is not a boolean. Write true or false, without quotes."
            )
        return value

    def text(self, key: str, example: str) -> str:
        """Returns a required string, without the spaces around it."""
        value = self.value(key, show(example))
        if not isinstance(value, str):
            raise self.error(
                key, f"{show(value)} is not a string. Write it like {key} = {show(example)}."
            )
        return value.strip()

    def word(self, key: str, known: Sequence[str]) -> str:
        """Returns a required word out of a few, in any case and with `_` standing for `-`."""
        written = self.text(key, known[0])
        for word in known:
            if written.lower().replace("_", "-") == word.replace("_", "-"):
                return word
        raise self.error(key, f"unknown value {show(written)}. {suggest(written, known)}")

    def version(self, known: Sequence[str]) -> str:
        """Returns the optional `version`, by default the first. A number needs no quotes."""
        written = self._entries.get("version", known[0])
        text = str(written).strip().lower().removeprefix("v").removeprefix("round").lstrip(" -_")
        if text not in known:
            wanted = " or ".join(map(show, known))
            raise self.error("version", f"{show(written)} is not supported. Give {wanted}.")
        return text

    def table(self, key: str) -> SpecTable:
        """Returns a sub-table, empty if it is absent."""
        value = self._entries.get(key, {})
        if not isinstance(value, dict):
            raise self.error(
                key,
                f"{show(value)} is not a table. "
                f"Write [{self._heading}{key}] on a line, with its keys below.",
            )
        return SpecTable(self.path, value, f"{self._heading}{key}.")
