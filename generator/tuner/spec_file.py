"""Writes a user's spec again with more words in [tuning], and all else as it was."""

import os
import secrets
import shutil
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import tomli_w

from ..errors import InputError
from ..spec import Spec
from ..spec.files import MAX_SPEC_BYTES, read_text, read_toml
from ..spec.model import Choice


class TunedFile:
    """Making one reads the spec and checks the destination, so that no long run ends in vain."""

    def __init__(self, spec: Spec, path: Path) -> None:
        source, self._path = Path(spec.origin), Path(os.path.realpath(path))
        if not source.is_file():
            raise InputError(f"{source}: tune copies the spec, so it must be a regular file.")
        _check_destination(path, self._path)
        self._text, self._document = read_text(source, MAX_SPEC_BYTES), read_toml(source)
        if "name" not in self._document and path.stem != spec.name:  # or the prefix would change
            self._text = tomli_w.dumps({"name": spec.name}) + self._text
            self._document = {"name": spec.name} | self._document
        matrix = self._document.get("matrix")
        here, there = source.parent.resolve(), path.parent.resolve()
        if isinstance(matrix, str) and not os.path.isabs(matrix) and here != there:
            self._document["matrix"] = Path(os.path.relpath(here / matrix, there)).as_posix()

    def write(self, target: str, winners: Mapping[str, Choice]) -> None:
        document, text = self._document, self._text
        if winners:
            document.pop("recorded", None)  # it is void once [tuning] changes
            document.setdefault("tuning", {}).setdefault(target, {}).update(winners)
            text = f"{text.rstrip()}\n\n{tomli_w.dumps({'tuning': {target: dict(winners)}})}"
        # The user's own text, with its comments, serves if adding to it says the same.
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(text) == document:
                return self._replace(text)
        return self._replace(tomli_w.dumps(document))

    def _replace(self, text: str) -> None:
        draft = self._path.with_name(f".fieldsmith-{secrets.token_hex(4)}")
        try:
            draft.write_text(text, encoding="utf-8")
            if self._path.exists():
                shutil.copymode(self._path, draft)
            draft.replace(self._path)
        finally:
            draft.unlink(missing_ok=True)


def _check_destination(given: Path, path: Path) -> None:
    fix = "Give another file with -o."
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise InputError(f"{given}: its folder is missing or cannot be written.\n{fix}")
    if path.exists():
        with suppress(InputError):
            if path.is_file() and (not path.stat().st_size or "family" in read_toml(path)):
                return
        raise InputError(f"{given}: this is not a spec, so tune will not replace it.\n{fix}")
