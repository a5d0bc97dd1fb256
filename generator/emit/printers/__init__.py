"""Printers turn a compiled kernel into a source file. Every kernel has C, and may have assembly.

A printer is a function from a `Unit` to a `Printed`. It raises ValueError for a type or a register
that it has no way to write.
"""

from collections.abc import Callable

from ..link import Unit
from .gas import print_gas
from .nasm import print_nasm
from .printed import Printed

ASSEMBLY_PRINTERS: dict[str, Callable[[Unit], Printed]] = {"nasm": print_nasm, "gas": print_gas}
