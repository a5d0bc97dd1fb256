"""Finds the data folders, which a wheel carries inside the package and a checkout beside it."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def folder(name: str) -> Path:
    """Finds the folder "specs" or "runtime"."""
    installed = PACKAGE / name
    if installed.is_dir():
        return installed
    return PACKAGE.parent / name
