"""Printers turn a compiled kernel into a source file. Every kernel has C, and may have assembly."""

from ..link import Unit
from .c import CPrinter, prototype
from .interface import Printed, Printer
from .nasm import NasmPrinter

C: Printer = CPrinter()
_ASSEMBLERS: dict[str, Printer] = {"nasm": NasmPrinter()}  # by Assembly.syntax


def assembly_printer(unit: Unit) -> Printer | None:
    """Returns the printer for the assembly of a unit's target, or None if that has only C."""
    assembly = unit.target.assembly
    return _ASSEMBLERS[assembly.syntax] if assembly else None


__all__ = ["C", "Printed", "Printer", "assembly_printer", "prototype"]
