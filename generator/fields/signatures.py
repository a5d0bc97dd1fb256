"""The heads and argument lists that field kernels share. A result may be any of its inputs."""

from ..contracts import FieldOperation, FieldOperationName
from ..ir import Builder, Pointer
from .protocol import Algebra


def operation(name: FieldOperationName, algebra: Algebra, **notes: str) -> Builder:
    """Starts the kernel of a public function, with the contract that `verify` proves."""
    return Builder(name, FieldOperation(name, algebra), **notes)


def unary(k: Builder, size: int | None) -> tuple[Pointer, Pointer]:
    r = k.output("r", size)
    return r, k.input("a", size, r)


def binary(k: Builder, size: int | None) -> tuple[Pointer, Pointer, Pointer]:
    r, a = unary(k, size)
    return r, a, k.input("b", size, r)
