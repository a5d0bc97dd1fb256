"""Printers turn a compiled kernel into a source file. Every kernel has C, and may have assembly.

A printer is a function from a `Unit` to a `Printed`. It raises ValueError for a type or a register
that it has no way to write.
"""

from .nasm import print_nasm

ASSEMBLY_PRINTERS = {"nasm": print_nasm}  # by Assembly.syntax
