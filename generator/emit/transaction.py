"""Replaces several files in a folder, all of them or none, one process at a time.

The folder itself stays, because it may hold other files or be someone's working directory. A
hidden work folder inside it has the new files, copies of those that they replace, and a journal.
The journal exists only while files are being replaced, so whoever finds one puts the copies back:
this process after a failure, or the next one after a kill.
"""

import hashlib
import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath

from ..errors import InputError
from ..progress import Progress

if sys.platform != "win32":
    import fcntl

_WORK = ".fieldsmith-work-"
_JOURNAL = "journal.json"


def digest_of(path: Path) -> str | None:
    """Returns the SHA-256 of a regular file, and None for anything else."""
    return hashlib.sha256(path.read_bytes()).hexdigest() if os.path.isfile(path) else None


def is_inside(folder: Path, path: str) -> bool:
    """Tells whether a path names a place below the folder, by way of no symbolic link."""
    relative = PurePosixPath(path)
    if relative.is_absolute() or ".." in relative.parts or not relative.parts:
        return False
    return not any(os.path.islink(folder / part) for part in (relative, *relative.parents[:-1]))


def is_half_replaced(folder: Path) -> bool:
    """Tells whether a process is replacing files in the folder, or was killed while it did."""
    return any((work / _JOURNAL).exists() for work in _work_folders(folder))


def _work_folders(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{_WORK}*") if not path.is_symlink()]


class Transaction:
    """One change to a folder. Within `opened`, write files under `stage`, and then `commit`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._work = folder / f"{_WORK}{secrets.token_hex(4)}"
        self.stage = self._work / "new"
        self._missing_folders: list[Path] = []
        self._locked = self._committed = False

    @contextmanager
    def opened(self, progress: Progress) -> Iterator[None]:
        """Waits for other processes, and repairs what a killed one has left."""
        with ExitStack() as stack:
            try:
                self._lock(stack, progress)
                self._settle()
                yield
            finally:
                try:
                    self._close()
                except (KeyboardInterrupt, OSError):
                    self._close()  # every step may be repeated
                    raise

    def commit(self, staged: Sequence[str], removed: Sequence[str]) -> None:
        """Moves the staged paths into the folder, in their order, and deletes the removed ones."""
        journal = {path: digest_of(self.stage / path) for path in staged} | dict.fromkeys(removed)
        if journal:
            for path in journal:
                if (self.folder / path).is_file():
                    copy = self._work / "old" / path
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy2(self.folder / path, copy)
            draft = self._work / "draft.json"
            draft.write_bytes(json.dumps(journal).encode())
            draft.replace(self._work / _JOURNAL)
        for path in removed:
            (self.folder / path).unlink()
        for path in staged:
            _move(self.stage / path, self.folder / path)
        self._committed = True

    def outcome(self) -> str:
        """Says what the folder holds, after a failure or an interruption."""
        if self._committed:
            return f"The new output is in {self.folder}, whole."
        if self._locked and is_half_replaced(self.folder):
            return f"{self.folder} is partly replaced. The next gen or build there repairs it."
        return "Earlier output is unchanged."

    def _lock(self, stack: ExitStack, progress: Progress) -> None:
        """Makes the folder and locks it until `stack` closes or the process dies.

        A process that fails removes the folders that it made, so a waiting one may start again.
        """
        activity = progress.activity
        progress(f"waiting for another run in {self.folder}")
        while not self._locked:
            self._missing_folders = [
                path for path in (self.folder, *self.folder.parents) if not os.path.lexists(path)
            ]
            self.folder.mkdir(parents=True, exist_ok=True)
            if sys.platform == "win32":  # it cannot lock a folder
                self._locked = True
            else:
                with suppress(FileNotFoundError):
                    descriptor = os.open(self.folder, os.O_RDONLY)
                    stack.callback(os.close, descriptor)
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                    self._locked = os.path.samestat(os.fstat(descriptor), self.folder.stat())
        progress(activity)

    def _close(self) -> None:
        if self._locked:
            self._settle()
            for path in self._missing_folders:
                with suppress(OSError):  # it is not empty
                    path.rmdir()

    def _settle(self) -> None:
        """Undoes every unfinished replacement, and removes all work folders."""
        for work in _work_folders(self.folder):
            if (work / _JOURNAL).exists():
                for path, digest in self._read_journal(work).items():
                    if not self._committed:
                        self._restore(work, path, digest)
                    for parent in PurePosixPath(path).parents[:-1]:
                        with suppress(OSError):  # it is not empty
                            (self.folder / parent).rmdir()
                (work / _JOURNAL).unlink()
            # The compiler of a killed process may still be writing here.
            shutil.rmtree(work, ignore_errors=True)

    def _read_journal(self, work: Path) -> dict[str, str | None]:
        """Returns the digest that each path was to get, or None if it was to go."""
        try:
            journal = dict(json.loads((work / _JOURNAL).read_bytes()))
            return {path: journal[path] for path in journal if is_inside(self.folder, path)}
        except (ValueError, TypeError):
            raise InputError(
                f"{work / _JOURNAL}: this record of an interrupted run is damaged.\n"
                f"Delete {work}, or choose another folder with -o."
            ) from None

    def _restore(self, work: Path, path: str, digest: str | None) -> None:
        """Puts one path back as it was, unless someone has edited it since it was replaced."""
        place, copy = self.folder / path, work / "old" / path
        if digest_of(place) != digest:
            return
        if copy.is_file():
            # The copy stays, so that a second attempt knows that the path had a file.
            _move(Path(shutil.copy2(copy, work / "restored")), place)
        else:
            place.unlink(missing_ok=True)


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)
