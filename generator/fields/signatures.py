"""The argument lists that field kernels share. A result may be any of its inputs."""

from ..ir import Builder, Pointer


def unary(k: Builder, size: int | None) -> tuple[Pointer, Pointer]:
    r = k.output("r", size)
    return r, k.input("a", size, r)


def binary(k: Builder, size: int | None) -> tuple[Pointer, Pointer, Pointer]:
    r, a = unary(k, size)
    return r, a, k.input("b", size, r)
