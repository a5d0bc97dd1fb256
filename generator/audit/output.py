"""Reads an output folder as it stands on the disk, without running the generator."""

from pathlib import Path

from .. import __version__, catalogue
from .. import spec as specs
from ..emit.folder import check_links
from ..emit.manifest import read_manifest
from ..emit.transaction import is_half_replaced
from ..errors import InputError
from ..targets import TARGETS
from .contents import Contents, KernelFile
from .readers.c import read_c
from .readers.lifting import Reading, UnreadableError
from .readers.x86 import Source, read_assembly

_PRODUCTS = ("build", "target", "Cargo.lock")
_FIX = "Give a folder that `fieldsmith gen` wrote."
# What the builder of IR raises at operands that no instruction could have.
_NONSENSE = (ValueError, TypeError, LookupError, ArithmeticError, AssertionError, RecursionError)


def other_version(folder: Path) -> str | None:
    """Checks that the folder is an output, and returns the version that wrote it if not ours."""
    if is_half_replaced(folder):
        raise InputError(
            f"{folder}: a run of gen or build is replacing its files, or was killed while it did.\n"
            "Wait for that run, or generate into the folder again."
        )
    manifest = read_manifest(folder, _FIX)
    check_links(folder, manifest["files"], "Put what the link stands for in its place.")
    return None if manifest["generator"] == __version__ else str(manifest["generator"][:40])


def spec_of(folder: Path) -> specs.Spec:
    path = folder / "spec.toml"
    if not path.is_file():
        raise InputError(f"{path}: no such file.\n{_FIX}")
    return catalogue.load(str(path))


def _files(folder: Path) -> dict[str, bytes]:
    """Reads everything but build products, and the hidden files that no build looks at."""
    files = {}
    try:
        for top in sorted(folder.iterdir()):
            if top.name not in _PRODUCTS and (top.name[0] != "." or top.name == ".cargo"):
                paths = (path for path in (top, *sorted(top.rglob("*"))) if path.is_file())
                files.update({p.relative_to(folder).as_posix(): p.read_bytes() for p in paths})
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}.\nMake it readable.") from None
    return files


class OutputFolder(Contents):
    """With `generated`, kernels are read against its IR, tables and names, and not the folder's."""

    def __init__(self, folder: Path, generated: Contents | None = None) -> None:
        self.folder, self.other_version = folder, other_version(folder)
        super().__init__(_files(folder), generated)
        self._readings: dict[tuple[str, bytes], Reading] = {}

    def read(self, file: KernelFile) -> Reading:
        if file.path not in self.entries:
            raise UnreadableError(f"{file.path} is missing")
        key = file.path, self.entries[file.path]
        if key not in self._readings:
            try:
                self._readings[key] = self._read(file)
            except _NONSENSE:
                raise UnreadableError("it has a line whose operands make no sense") from None
        return self._readings[key]

    def _read(self, file: KernelFile) -> Reading:
        model, target = self.model(file.target, file.name), TARGETS[file.target]
        text, symbols = self.text(file.path), self.symbols(file)
        if self.other_version and self.reference is self:
            symbols = symbols._replace(retired=True)
        written = None if self.reference is self else self.reference.text(file.path)
        suffix = file.path.rpartition(".")[2]
        if suffix == "c":
            return read_c(text, model, target, symbols, written)
        if target.assembly is None:
            raise UnreadableError(f"{file.target} has no assembly")
        return read_assembly(Source(text, suffix), model, target, symbols, written)
