"""An output folder as it stands on the disk, read without running the generator."""

import json
import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .. import spec as specs
from ..emit.library import MANIFEST, MANIFEST_FORMAT
from ..errors import InputError
from ..ir import Kernel
from ..ir.reading import from_text
from ..targets import TARGETS
from .lifting import Reading, Symbols, UnreadableError
from .mathematics import Claim, claim_for
from .read_assembly import read_assembly
from .read_c import read_c

_KERNEL_FILE = re.compile(r"src/(\w+)/(\w+)\.(c|asm)")
_TABLE = re.compile(r"uint8_t \w+?_table_(\w+)_[a-z0-9]+\[\d+\] = \{([\d,\s]*)\}")


class KernelFile(NamedTuple):
    path: str
    target: str
    name: str


class OutputFolder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        fix = "Give a folder that `fieldsmith gen` wrote."
        try:
            self.manifest = json.loads((folder / MANIFEST).read_bytes())
            version, self.prefix = self.manifest["format"], str(self.manifest["prefix"])
            self.generator = str(self.manifest["generator"])
        except OSError as error:
            raise InputError(f"{folder / MANIFEST}: {error.strerror}.\n{fix}") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InputError(f"{folder / MANIFEST}: this is not a manifest.\n{fix}") from None
        if version != MANIFEST_FORMAT:
            raise InputError(
                f"{folder / MANIFEST}: format {version!r} is unknown.\nUpgrade fieldsmith."
            )
        self._models: dict[tuple[str, str], Kernel | None] = {}

    @cached_property
    def spec(self) -> specs.Spec:
        return specs.load(str(self.folder / "spec.toml"))

    @cached_property
    def files(self) -> dict[str, bytes]:
        """Everything but build products and hidden files."""
        paths = (
            path.relative_to(self.folder)
            for path in sorted(self.folder.rglob("*"))
            if path.is_file()
        )
        kept = (path for path in paths if path.parts[0] != "build" and path.parts[0][0] != ".")
        return {path.as_posix(): (self.folder / path).read_bytes() for path in kept}

    def text(self, path: str) -> str:
        return self.files[path].decode("latin-1")

    def kernel_file(self, path: str) -> KernelFile | None:
        match = _KERNEL_FILE.fullmatch(path)
        if match and match[1] in TARGETS and f"ir/{match[1]}/{match[2]}.ir" in self.files:
            return KernelFile(path, match[1], match[2])
        return None

    def _sources(self, target: str) -> list[str]:
        """A target may use the kernels and tables of those before it. The nearest comes first."""
        return list(TARGETS)[list(TARGETS).index(target) :: -1]

    def _owner(self, target: str, name: str) -> str | None:
        """The target whose file serves this kernel, as this one's header declares it."""
        header = self.files.get(f"src/{target}/kernels.h", b"").decode("latin-1")
        return next(
            (t for t in self._sources(target) if f" {self.prefix}_{name}_{t}(" in header), None
        )

    @cached_property
    def _tables(self) -> dict[str, dict[str, bytes]]:
        texts = {t: self.files.get(f"src/{t}/tables.c", b"").decode("latin-1") for t in TARGETS}
        return {
            target: {
                m[1]: bytes(int(n) % 256 for n in re.findall(r"\d+", m[2]))
                for m in _TABLE.finditer(text)
            }
            for target, text in texts.items()
        }

    def _table_symbols(self, target: str, name: str) -> dict[str, tuple[str, str]]:
        """The tables that a kernel's C file names: symbol to name and owner."""
        text = self.files.get(f"src/{target}/{name}.c", b"").decode("latin-1")
        pattern = rf"uint8_t ({re.escape(self.prefix)}_table_(\w+)_({'|'.join(TARGETS)}))\[\]"
        return {symbol: (table, owner) for symbol, table, owner in re.findall(pattern, text)}

    def model(self, target: str, name: str) -> Kernel:
        """The kernel's IR as the folder has it, with its callees and tables."""
        owner = self._owner(target, name) or target
        path, key = f"ir/{owner}/{name}.ir", (owner, name)
        if key not in self._models and path in self.files:
            self._models[key] = None  # a kernel that calls itself finds this
            named = self._table_symbols(owner, name).values()
            tables = {table: self._tables[home].get(table, b"") for table, home in named}
            try:
                self._models[key] = from_text(
                    self.text(path), lambda n: self.model(owner, n), tables
                )
            except ValueError as error:
                raise UnreadableError(f"{path}: {error}") from None
        kernel = self._models.get(key)
        if kernel is None:
            raise UnreadableError(f"{path} is missing or malformed")
        return kernel

    def read(self, file: KernelFile, skeleton: str | None = None) -> Reading:
        _, target, name = file
        model = self.model(target, name)
        symbols = Symbols(
            f"{self.prefix}_{name}_{target}",
            {f"{self.prefix}_{c.name}_{self._owner(target, c.name)}": c for c in model.callees},
            {symbol: table for symbol, (table, _) in self._table_symbols(target, name).items()},
        )
        if file.path.endswith(".c"):
            return read_c(self.text(file.path), model, TARGETS[target], symbols, skeleton)
        if TARGETS[target].machine is None:
            raise UnreadableError(f"{target} has no assembly")
        return read_assembly(self.text(file.path), model, TARGETS[target], symbols)

    def claim(self, file: KernelFile) -> Claim | None:
        return claim_for(file.name, self.spec, lambda name: self.model(file.target, name))
