"""Finds the files that each public function runs, from the text of a folder of any version."""

import re
from collections.abc import Iterator
from functools import cached_property

from ..emit.call_graph import CallGraph
from ..emit.omission import driver_uses
from ..targets import TARGETS
from .contents import Contents, KernelFile

_COMMENT = re.compile(r"(?s)/\*.*?\*/")


class Reach:
    """Kernels are known by their names here, so that two folders with other prefixes compare."""

    def __init__(self, contents: Contents) -> None:
        self._contents, self._prefix = contents, contents.prefix
        self.targets = [name for name in TARGETS if contents.source(f"src/{name}/kernels.h")]

    @cached_property
    def functions(self) -> list[str]:
        """Lists the public functions, in the order of the header."""
        header = self._contents.text(self._contents.joined.removesuffix("c") + "h")
        declaration = rf"(?m)^\w+ {re.escape(self._prefix)}_(\w+)\("
        return re.findall(declaration, _COMMENT.sub("", header))

    def _kernel_files(self) -> Iterator[KernelFile]:
        return filter(None, map(self._contents.kernel_file, self._contents.entries))

    @cached_property
    def _uses(self) -> dict[str, list[str]]:
        """Maps a symbol to the files that define it, and a file to the words in it."""
        contents = self._contents
        drivers = {
            path: contents.text(path)
            for path in contents.entries
            if re.fullmatch(r"src/(\w+)/\w+\.[ch]", path) and path.split("/")[1] in TARGETS
            if not contents.kernel_file(path) and not path.endswith(("/kernels.h", "/tables.c"))
        }
        uses = driver_uses(drivers)
        symbol = re.compile(rf"\b{re.escape(self._prefix)}_\w+")
        for file in self._kernel_files():
            uses.setdefault(f"{self._prefix}_{file.name}_{file.target}", []).append(file.path)
            uses[file.path] = list(dict.fromkeys(symbol.findall(contents.text(file.path))))
        return uses

    def entry_files(self, function: str, target: str) -> list[KernelFile]:
        """Returns the files of the kernel that is the function, or none if a driver is."""
        if self._has_driver(function, target):
            return []
        owner = self._contents.linked(target, function, "c").target
        return [f for f in self._kernel_files() if (f.target, f.name) == (owner, function)]

    def _has_driver(self, function: str, target: str) -> bool:
        header = self._contents.source(f"src/{target}/kernels.h")
        return f" {self._prefix}_{function}_driver_{target}(" in header

    def files(self, function: str, target: str) -> set[str]:
        """Returns the paths of the kernels and drivers that a call may run."""
        roots = [file.path for file in self.entry_files(function, target)]
        if self._has_driver(function, target):
            roots = [f"{self._prefix}_{function}_driver_{target}"]
            if roots[0] not in self._uses:  # it lies in a single file, so any part may be its own
                return {self._contents.joined, *(file.path for file in self._kernel_files())}
        reached = CallGraph(roots, lambda name: self._uses.get(name, ())).reached()
        return {name for name in reached if name in self._contents.entries}
