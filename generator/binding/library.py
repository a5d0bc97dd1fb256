"""Builds a set once into the user's cache, and calls into its shared library."""

import ctypes
import hashlib
import json
import os
import platform
import re
import shutil
from pathlib import Path
from typing import Any, Self

from .. import resources, toolchain
from ..emit.folder import Destination
from ..emit.transaction import is_half_replaced
from ..errors import CallError, CheckError, InputError
from ..generate import generate
from ..progress import showing_progress
from ..spec import Spec, attachments, to_toml


def _key(spec: Spec) -> str:
    """Hashes all that the library depends on: the spec, the generator and the toolchain."""
    settings = [os.environ.get(name, "") for name in ("CC", "CFLAGS", "CPPFLAGS", "LDFLAGS")]
    digest = hashlib.sha256(
        repr((to_toml(spec), attachments(spec), platform.machine(), settings)).encode()
    )
    for folder in (Path(__file__).parents[1], resources.folder("runtime")):
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".py", ".j2", ".c", ".h"):
                digest.update(path.read_bytes())
    return digest.hexdigest()[:24]


def _cache() -> Path:
    """Finds the cache folder. The XDG rules say to ignore a relative path."""
    named = Path(os.environ.get("XDG_CACHE_HOME", ""))
    return (named if named.is_absolute() else Path.home() / ".cache") / "fieldsmith" / "sets"


def _is_whole(folder: Path, name: str) -> bool:
    needed = folder / "manifest.json", folder / f"{name}.h", toolchain.shared_library(folder, name)
    present = all(path.is_file() and path.stat().st_size for path in needed)
    return present and not is_half_replaced(folder)


def _build_into(folder: Path, spec: Spec) -> None:
    toolchain.require_tools()
    folder.parent.mkdir(parents=True, exist_ok=True)
    destination = Destination(folder)
    with showing_progress(spec.name) as progress, destination.opened(progress):
        if _is_whole(folder, spec.name):  # another process was quicker
            return
        for remnant in folder.iterdir():  # a cleaner has removed the rest
            if remnant.is_dir():
                shutil.rmtree(remnant)
            else:
                remnant.unlink()
        toolchain.build(destination, generate(spec, progress).library.files(), progress)


def cached_build(spec: Spec) -> Path:
    """Returns the set's folder in the cache, which is filled only once the self-test has passed."""
    folder = _cache() / f"{spec.name}-{_key(spec)}"
    try:
        if not _is_whole(folder, spec.name):
            _build_into(folder, spec)
    except OSError as error:
        raise InputError(
            f"{folder.parent}: cannot keep a built set here: {error.strerror}.\n"
            "Set XDG_CACHE_HOME to a folder that you may write to."
        ) from None
    return folder


class LoadedLibrary:
    def __init__(self, folder: Path) -> None:
        self.manifest: dict[str, Any] = json.loads((folder / "manifest.json").read_bytes())
        self.sizes: dict[str, int] = self.manifest["sizes"]
        name, self._prefix = self.manifest["name"], self.manifest["prefix"]
        try:
            self._shared = ctypes.CDLL(str(toolchain.shared_library(folder, name)))
        except OSError as error:
            raise CheckError(
                f"{error}\nPython cannot load this build. Check that CC and CFLAGS suit this "
                f"interpreter, and delete {folder} to build it again."
            ) from None
        pattern = rf"(?m)^#define {self._prefix.upper()}_(\w+) \(?(-?\d+)\)?(?: /\* (.*) \*/)?"
        defines = re.findall(pattern, (folder / f"{name}.h").read_text(encoding="utf-8"))
        self.macros = {macro: int(value) for macro, value, _ in defines}
        self._meanings = {
            int(v): text or macro for macro, v, text in defines if macro.startswith("ERROR")
        }

    def has(self, name: str) -> bool:
        return hasattr(self._shared, f"{self._prefix}_{name}")

    def function(self, name: str) -> Any:
        try:
            return getattr(self._shared, f"{self._prefix}_{name}")
        except AttributeError:
            raise TypeError(
                f"{self.manifest['name']} has no {name}: its family or its spec leaves it out"
            ) from None

    def check(self, name: str, status: int) -> int:
        if status < 0:
            raise CallError(name, status, self._meanings.get(status, f"error {status}"))
        return status

    def call(self, name: str, *args: object) -> int:
        """Calls a function that returns an error code, and raises CallError for one."""
        return self.check(name, self.function(name)(*args))

    def sized(self, what: str, data: bytes) -> bytes:
        data = memoryview(data).tobytes()
        if len(data) != self.sizes[what]:
            raise ValueError(f"{what} must be {self.sizes[what]} bytes, not {len(data)}")
        return data

    def room(self, what: str, count: int = 1) -> "ctypes.Array[ctypes.c_char]":
        return ctypes.create_string_buffer(self.sizes[what] * count)


class Bound:
    """Every loaded set has a name, its sizes and the target that it runs on."""

    def __init__(self, library: LoadedLibrary) -> None:
        self._library = library
        self.name: str = library.manifest["name"]
        self.sizes = dict(library.sizes)

    @property
    def target(self) -> str:
        function = self._library.function("target")
        function.restype = ctypes.c_char_p
        return str(function().decode())

    def __deepcopy__(self, memo: object) -> Self:
        """Shares the set, which never changes, so that copies of elements mix with the rest."""
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name} on {self.target}>"
