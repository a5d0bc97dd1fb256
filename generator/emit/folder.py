"""Decides what may be written to an output folder, so that nothing is lost.

The manifest that is already there says which files are ours. Only those are ever replaced or
removed, and never through a symbolic link.
"""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath

from ..errors import InputError
from .library import MANIFEST
from .manifest import read_manifest
from .transaction import Transaction, digest_of, is_inside

_ELSEWHERE = "choose another folder with -o."
# The output's Makefile writes this file, which lists its objects, before any other product.
_SETTINGS = "build/settings"
_OBJECTS = ("build/**/*.c.o", "build/**/*.asm.o", "build/**/*.S.o")
_PRODUCTS = (_SETTINGS, *_OBJECTS, "build/lib*.*", "build/selftest*")


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes files with no checks, into a folder that is ours alone."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def check_links(folder: Path, paths: Iterable[str], fix: str) -> None:
    """Refuses a symbolic link on the way to one of the paths, or one there that is no file."""
    for path in map(PurePosixPath, paths):
        for parent in reversed(path.parents[:-1]):
            if os.path.islink(folder / parent):
                raise InputError(
                    f"{folder / parent}: this is a symbolic link, where the output has a folder."
                    f"\n{fix}"
                )
        if os.path.islink(folder / path) and not os.path.isfile(folder / path):
            raise InputError(f"{folder / path}: this symbolic link leads to no file.\n{fix}")


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _not_ours(place: Path) -> InputError:
    what = "this symbolic link" if place.is_symlink() else "this"
    return InputError(
        f"{place}: fieldsmith did not write {what}, and will not replace it.\n"
        f"Move it away, or {_ELSEWHERE}"
    )


class Destination(Transaction):
    """The folder that `gen` or `build` writes. Its methods are for use within `opened`."""

    def __init__(self, folder: Path) -> None:
        for path in (folder, *folder.parents):
            if os.path.lexists(path) and not os.path.isdir(path):
                what = "a symbolic link that leads to no" if path.is_symlink() else "a file, not a"
                raise InputError(f"{path}: this is {what} folder.\nChoose another one with -o.")
        super().__init__(folder)

    def earlier_files(self) -> dict[str, str]:
        """Returns the path and the digest of each file that the last run generated here."""
        if not os.path.lexists(self.folder / MANIFEST):
            return {}
        self._check_links([MANIFEST])
        listed = read_manifest(self.folder, f"Restore it or move it away, or {_ELSEWHERE}")["files"]
        inside = {path: listed[path] for path in listed if is_inside(self.folder, path)}
        return inside | {MANIFEST: ""}

    def check(self, files: Mapping[str, bytes], products: Iterable[str] = ()) -> None:
        """Refuses if these files and build products would destroy what we did not write."""
        ours = set(self.earlier_files())
        paths = [*files, *products]
        if self._has_our_build():
            ours.update(path for path in paths if path not in files)
        self._check_links(paths)
        for path in paths:
            place = self.folder / path
            for parent in PurePosixPath(path).parents[:-1]:
                if os.path.exists(self.folder / parent) and not (self.folder / parent).is_dir():
                    raise _not_ours(self.folder / parent)
            if not place.exists() or (path in files and _holds(place, files[path])):
                continue
            if path not in ours or place.is_symlink() or not place.is_file():
                raise _not_ours(place)

    def stage_for_building(self, files: Mapping[str, bytes]) -> None:
        """Stages all the files. If none has changed, the last build is staged for make to reuse."""
        if self._changed(files) or not self._has_our_build():
            write_files(self.stage, files)
            return
        for path in (*files, *_find(self.folder, _PRODUCTS)):
            (self.stage / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(self.folder / path, self.stage / path)

    def install(self, files: Mapping[str, bytes]) -> None:
        """Brings the folder up to date with the files, and with what was built in the stage.

        Unchanged files keep their times. A file that is no longer generated is removed, unless
        someone has edited it.
        """
        products = [path for path in _find(self.stage, ["build/**/*"]) if self._is_rebuilt(path)]
        self.check(files, products)
        changed = self._changed(files)
        write_files(self.stage, {p: files[p] for p in changed if not (self.stage / p).exists()})
        stale = [
            path
            for path, digest in self.earlier_files().items()
            if path not in files and str(PurePosixPath(path)) == path
            if digest_of(self.folder / path) == digest
        ]
        self.commit(sorted([*changed, *products], key=lambda path: path == MANIFEST), stale)

    def _changed(self, files: Mapping[str, bytes]) -> list[str]:
        return [path for path in files if not _holds(self.folder / path, files[path])]

    def _is_rebuilt(self, product: str) -> bool:
        old, new = self.folder / product, self.stage / product
        return not _holds(old, new.read_bytes()) or old.stat().st_mtime != new.stat().st_mtime

    def _has_our_build(self) -> bool:
        """Tells whether the Makefile of an earlier output has built into build/."""
        settings = self.folder / _SETTINGS
        has_both = os.path.isfile(self.folder / MANIFEST) and os.path.isfile(settings)
        return has_both and b".c.o" in settings.read_bytes()

    def _check_links(self, paths: Iterable[str]) -> None:
        check_links(self.folder, paths, f"Remove the link, or {_ELSEWHERE}")


def _find(folder: Path, patterns: Iterable[str]) -> list[str]:
    found = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    return sorted(path.relative_to(folder).as_posix() for path in found)
