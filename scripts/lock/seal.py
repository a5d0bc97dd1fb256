"""Remembers, outside git, that the whole lock was right for these sources."""

import ast
import hashlib
from pathlib import Path

from . import ROOT

SEAL = ROOT / "build" / "kernels.seal"
_SOURCES = (
    *("generator/**/*", "runtime/**/*", "specs/**/*", "tests/samples/*"),
    *("requirements/build.txt", "scripts/lock/*"),
)


def sources() -> list[Path]:
    """Lists each file that could affect the rows."""
    paths = (path for pattern in _SOURCES for path in ROOT.glob(pattern))
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def _meaning(path: Path) -> bytes:
    """Gives a file's bytes, or for Python its syntax tree without comments and docstrings."""
    if path.suffix != ".py":
        return path.read_bytes()
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return ast.dump(tree).encode()


def sources_digest() -> str:
    digest = hashlib.sha256()
    for path in sources():
        digest.update(path.relative_to(ROOT).as_posix().encode())
        digest.update(hashlib.sha256(_meaning(path)).digest())
    return digest.hexdigest()


def _seal(lock: str, digest: str) -> str:
    return hashlib.sha256((digest + lock).encode()).hexdigest()


def holds(lock: str, digest: str) -> bool:
    return SEAL.is_file() and SEAL.read_text() == _seal(lock, digest)


def renew(lock: str, digest: str) -> None:
    SEAL.parent.mkdir(exist_ok=True)
    SEAL.write_text(_seal(lock, digest))
