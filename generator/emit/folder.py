"""Writes an output folder so that nothing is lost.

The manifest that is already there says which files are ours. Only those are ever replaced or
removed. New files are staged inside the folder and renamed into place, and any failure puts the
earlier ones back.
"""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath

from ..errors import InputError
from .library import MANIFEST, MANIFEST_FORMAT


def _earlier_files(folder: Path) -> dict[str, str]:
    """Path to digest for what an earlier run wrote here. Empty if the manifest is not ours."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        files, version = dict(manifest["files"]), manifest["format"]
        if "generator" not in manifest or "kernels" not in manifest:
            return {}
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return {}
    if version != MANIFEST_FORMAT:
        raise InputError(
            f"{folder / MANIFEST}: format {version!r} is not one that this version writes.\n"
            "Upgrade fieldsmith, or choose another folder with -o."
        )
    root = folder.resolve()
    inside = {
        path: digest
        for path, digest in files.items()
        if isinstance(path, str) and "\0" not in path and ".." not in PurePosixPath(path).parts
        if (root / path).resolve() == root / path and (root / path).is_relative_to(root)
    }
    return inside | {MANIFEST: ""}


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def is_current(folder: Path, files: Mapping[str, bytes]) -> bool:
    return all(_holds(folder / path, content) for path, content in files.items())


def check_destination(folder: Path, files: Mapping[str, bytes]) -> None:
    """Refuses a folder where writing would destroy something that we did not write."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file, not a folder.\nChoose another one with -o.")
    ours = _earlier_files(folder)
    for path, content in files.items():
        place = folder / path
        taken = place.exists() or place.is_symlink()
        if place.is_dir() or (taken and path not in ours and not _holds(place, content)):
            raise InputError(
                f"{place}: fieldsmith did not write this, and will not replace it.\n"
                "Move it away, or choose another folder with -o."
            )


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A temporary folder inside `folder`, which goes too if it was made for it and left empty."""
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".fieldsmith-", dir=folder))
    try:
        yield stage
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        with suppress(OSError):
            for path in made:
                path.rmdir()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Plain writing, for a folder of our own."""
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def install(folder: Path, files: Mapping[str, bytes], built: Path | None = None) -> None:
    """Brings `folder` up to date. `built` is a staged copy whose build/ moves in as well.

    Unchanged files keep their times. A file that is no longer generated is removed, unless
    someone has edited it.
    """
    check_destination(folder, files)
    changed = {path: data for path, data in files.items() if not _holds(folder / path, data)}
    stale = [
        path
        for path, digest in _earlier_files(folder).items()
        if path not in files and (folder / path).is_file()
        if hashlib.sha256((folder / path).read_bytes()).hexdigest() == digest
    ]
    with staging(folder) as stage:
        source = built or stage / "new"
        if built is None:
            write_files(source, changed)
        products = [str(p.relative_to(source)) for p in source.glob("build/**/*") if p.is_file()]
        moves = [(folder / path, stage / "old" / path) for path in stale]
        for path in sorted([*changed, *products], key=lambda path: path == MANIFEST):
            if (folder / path).is_file():
                moves.append((folder / path, stage / "old" / path))
            moves.append((source / path, folder / path))
        _move_all(moves)
    for path in stale:
        with suppress(OSError):
            (folder / path).parent.rmdir()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    done = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.rename(destination)
            done.append((source, destination))
    except BaseException:
        for source, destination in reversed(done):
            destination.rename(source)
        raise
