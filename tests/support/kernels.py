"""Compiles bare kernels, to run them beside the interpreter."""

import ctypes
from types import SimpleNamespace

from fieldsmith.emit.folder import write_files
from fieldsmith.emit.library import Library, Part
from fieldsmith.emit.link import Linker
from fieldsmith.families.linear_map.params import LinearMapParams
from fieldsmith.family import Family, Variant
from fieldsmith.interface import CType, Function, Param, writes
from fieldsmith.ir import Buffer
from fieldsmith.progress import Progress
from fieldsmith.spec import Output, Spec
from fieldsmith.targets import TARGETS

from .building import STRICT, keep_library, load_library, make


class _Bare(Family):
    interface, templates = "none", "linear_map"

    def __init__(self, spec, kernels):
        super().__init__(spec, Progress())
        self.kernels = kernels

    def title(self):
        return "bare kernels"

    security = title

    def sizes(self):
        return {}

    def packed_rows(self):
        return b"\1"

    def gains_from(self):
        return ()

    read = None

    def functions(self):
        def declaration(param):
            name = f"{param.name}_"
            return (
                writes(name, CType.VOID) if isinstance(param, Buffer) else Param(name, CType.SIZE)
            )

        return [
            Function(
                k.name,
                CType.VOID if k.result is None else CType.INT,
                tuple(map(declaration, k.params)),
                "-",
            )
            for k in self.kernels
        ]

    def variant(self, target, chooser):
        return Variant(self.kernels)


def write_kernels(folder, kernels, target, asm, portable=None, assembler="nasm"):
    """Writes the set `bare`, whose public functions are the kernels.

    `portable` has kernels of the same names for that target, if these are slow to lower for it.
    """
    names = tuple(dict.fromkeys(["portable", target]))
    spec = Spec(
        "bare",
        "linear-map",
        LinearMapParams((1,), 1),
        Output(names, "bare", asm, assembler=assembler),
    )
    family, linker = _Bare(spec, kernels), Linker("bare", Progress())
    lists = {n: portable if portable and n != target else kernels for n in names}
    parts = {
        n: Part(Variant(own, context={"wide": None}), linker.add(own, TARGETS[n]))
        for n, own in lists.items()
    }
    write_files(folder, Library(spec, family, linker, parts).files())


def compile_kernels(folder, kernels, target, asm, cflags="-O1", portable=None):
    """Gives an object with a function for each kernel, called like `interpreter.run`."""
    write_kernels(folder, kernels, target, asm, portable)
    make(folder, "build/libbare.a", "build/libbare.so", f"CFLAGS={cflags} {STRICT}")
    library = load_library(keep_library(folder, target, folder / "loaded.so"), target)

    def bind(kernel):
        def convert(arg):
            if isinstance(arg, bytearray):
                return (ctypes.c_char * len(arg)).from_buffer(arg)
            return ctypes.c_uint64(arg) if isinstance(arg, int) else arg

        def call(*args):
            result = getattr(library, f"bare_{kernel.name}")(*map(convert, args))
            return None if kernel.result is None else result

        return call

    return SimpleNamespace(**{kernel.name: bind(kernel) for kernel in kernels})
