"""Finds which kernel, table or IR is where, from what an output's files say of each other."""

import json
import re
from functools import cached_property
from typing import NamedTuple

from ..emit.library import MANIFEST
from ..ir import Kernel
from ..ir.reading import from_text
from ..targets import TARGETS
from .joined import split_joined
from .readers.lifting import Symbols, UnreadableError

_KERNEL_FILE = re.compile(r"src/(\w+)/(\w+)\.(c|asm|S)")
_TABLE = re.compile(r"uint8_t \w+?_table_(\w+)_[a-z0-9]+\[\d+\] = \{([\d,\s]*)\}")


class KernelFile(NamedTuple):
    path: str
    target: str
    name: str


class Contents:
    """A kernel inside a single file has an entry of its own, such as `set.c:src/avx2/mul.c`."""

    def __init__(self, files: dict[str, bytes], like: "Contents | None" = None) -> None:
        """`like` says what the set is called and which kernels it has, in place of these files."""
        self.files = files
        self.reference: Contents = like or self
        manifest = json.loads(self.reference.files[MANIFEST])
        self.prefix, self.joined = str(manifest["prefix"]), f"{manifest.get('name')}.c"
        self._inside = "" if "src/api.c" in self.reference.files else f"{self.joined}:"
        self._models: dict[tuple[str, str], Kernel | None] = {}

    @cached_property
    def _split(self) -> tuple[str, dict[str, str]]:
        text = self.files.get(self.joined, b"").decode("latin-1")
        return split_joined(text, lambda path: bool(self.kernel_file(self._inside + path)))

    @cached_property
    def entries(self) -> dict[str, bytes]:
        """Holds the files, with a single file's kernels taken out of it."""
        if not self._inside or self.joined not in self.files:
            return self.files
        rest, parts = self._split
        texts = {self._inside + path: text for path, text in parts.items()}
        kept = {path: text for path, text in texts.items() if self.kernel_file(path)}
        kept[self.joined] = rest
        return self.files | {path: text.encode("latin-1") for path, text in kept.items()}

    def text(self, path: str) -> str:
        return self.entries.get(path, b"").decode("latin-1")

    def source(self, path: str) -> str:
        """Returns a file under src/, or that part of the single file, or else an empty text."""
        return self._split[1].get(path, "") if self._inside else self.text(path)

    def kernel_file(self, path: str) -> KernelFile | None:
        match = path.startswith(self._inside) and _KERNEL_FILE.fullmatch(path, len(self._inside))
        if match and match[1] in TARGETS and f"ir/{match[1]}/{match[2]}.ir" in self.reference.files:
            return KernelFile(path, match[1], match[2])
        return None

    def _owner(self, target: str, name: str) -> str | None:
        """Returns the target whose file serves this kernel, as this one's header declares it."""
        header = self.reference.source(f"src/{target}/kernels.h")
        return next((t for t in TARGETS if f" {self.prefix}_{name}_{t}(" in header), None)

    def users(self, file: KernelFile) -> list[str]:
        """Lists the targets that a kernel's file serves."""
        return [target for target in TARGETS if self._owner(target, file.name) == file.target]

    def linked(self, target: str, name: str, suffix: str) -> KernelFile:
        """Returns the file of a target's kernel, in a build that prefers those with this suffix.

        The suffixes "asm" and "S" both stand for assembly, in whichever syntax the folder has.
        """
        owner = self._owner(target, name) or target
        stem = f"{self._inside}src/{owner}/{name}."
        assembly = () if suffix == "c" else (stem + "asm", stem + "S")
        path = next((path for path in assembly if path in self.reference.entries), stem + "c")
        return KernelFile(path, owner, name)

    @cached_property
    def _tables(self) -> dict[str, dict[str, bytes]]:
        return {
            target: {
                m[1]: bytes(int(n[-9:]) % 256 for n in re.findall(r"\d+", m[2]))
                for m in _TABLE.finditer(self.source(f"src/{target}/tables.c"))
            }
            for target in TARGETS
        }

    def _table_symbols(self, target: str, name: str) -> dict[str, tuple[str, str]]:
        """Maps each symbol of a table in a kernel's C file to the table's name and target."""
        text = self.reference.source(f"src/{target}/{name}.c")
        pattern = rf"uint8_t ({re.escape(self.prefix)}_table_(\w+)_({'|'.join(TARGETS)}))\[\]"
        return {symbol: (table, owner) for symbol, table, owner in re.findall(pattern, text)}

    def model(self, target: str, name: str) -> Kernel:
        """Returns the kernel's IR, with its callees and tables."""
        if self.reference is not self:
            return self.reference.model(target, name)
        owner = self._owner(target, name) or target
        path, key = f"ir/{owner}/{name}.ir", (owner, name)
        if key not in self._models and path in self.files:
            self._models[key] = None  # a kernel that calls itself finds this
            named = self._table_symbols(owner, name).values()
            tables = {table: self._tables[home].get(table, b"") for table, home in named}
            try:
                text = self.text(path)
                self._models[key] = from_text(text, lambda n: self.model(owner, n), tables)
            except ValueError as error:
                raise UnreadableError(f"{path}: {error}") from None
        kernel = self._models.get(key)
        if kernel is None:
            raise UnreadableError(f"{path} is missing or malformed")
        return kernel

    def symbols(self, file: KernelFile) -> Symbols:
        _, target, name = file
        callees = self.model(target, name).callees
        return Symbols(
            f"{self.prefix}_{name}_{target}",
            {f"{self.prefix}_{c.name}_{self._owner(target, c.name)}": c for c in callees},
            {symbol: table for symbol, (table, _) in self._table_symbols(target, name).items()},
        )
