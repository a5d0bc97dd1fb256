"""What linear and bilinear kernels must compute, stated from the spec alone, and the proof of it.

An element of GF(2^n) is held as its value times a constant R, which is 1 unless the reduction is
Montgomery's. R is whatever `from_bytes` makes of 1; every other statement follows from it.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..algebra import bitmatrix
from ..algebra.binary_field import BinaryField
from ..ir import Buffer, Kernel
from ..ir.interpreter import run
from ..spec import FieldParams, LinearMapParams, Spec
from .polynomials import Bits, NotBilinearError, Polynomials, View

_LARGEST_TENSOR = 600  # degree; the polynomials of a product take degree^3 / 8 bytes
_LARGEST_MATRIX = 1024  # degree


class Claim(NamedTuple):
    """The kernel writes `expected` to its first buffer, given the other arguments."""

    statement: str
    algebra: Polynomials
    inputs: Sequence[Bits | int]
    expected: Callable[[], Bits]
    complete: bool = True  # False if it fixes a count that callers may vary


def holds(claim: Claim, kernel: Kernel) -> bool | None:
    """True or False for all inputs, or None if the kernel's operations are beyond this method.

    It is run once on separate buffers, and again for each input that the result may overwrite.
    """
    output = kernel.params[0]
    assert isinstance(output, Buffer)
    expected = claim.expected()
    size = 8 * output.size if output.size else len(expected)
    aliases = [
        i for i, p in enumerate(kernel.params) if isinstance(p, Buffer) and p.group == output.group
    ]
    for alias in aliases:
        args: list[View | int] = [View([claim.algebra.garbage] * size)]
        for param, given in zip(kernel.params[1:], claim.inputs, strict=True):
            bits = 8 * (param.size or 0) if isinstance(param, Buffer) else 0
            args.append(
                given if isinstance(given, int) else View(given + [0] * (bits - len(given)))
            )
        args[0] = result = args[alias]
        assert isinstance(result, View)
        result.memory.extend([claim.algebra.garbage] * (size - len(result.memory)))
        try:
            claim.algebra.run(kernel, args)
        except NotBilinearError:
            return None
        except (IndexError, ValueError):
            return False
        if result.memory[:size] != expected + [0] * (size - len(expected)):
            return False
    return True


def claim_for(name: str, spec: Spec, kernel_named: Callable[[str], Kernel]) -> Claim | None:
    """`kernel_named` finds another kernel of the same target."""
    params = spec.params
    if isinstance(params, LinearMapParams) and name == "apply":
        return _matrix_claim(params)
    if isinstance(params, FieldParams) and isinstance(params.field, BinaryField):
        return _field_claim(name, params.field, kernel_named("from_bytes"))
    return None


def _matrix_claim(params: LinearMapParams) -> Claim | None:
    length = 33  # a whole word of any target, and a last word that overlaps it
    if params.columns * len(params.rows) > 128 * 128:
        return None
    algebra, bits = Polynomials(0, 8 * length * params.columns), 8 * length

    def expected() -> Bits:
        firsts = (sum(algebra.b[bits * j] for j in bitmatrix.ones(row)) for row in params.rows)
        return [first << i for first in firsts for i in range(bits)]

    return Claim(
        f"the spec's matrix, for len = {length}", algebra, [algebra.b, length], expected, False
    )


def _field_claim(name: str, field: BinaryField, from_bytes: Kernel) -> Claim | None:
    n = field.degree
    if n > _LARGEST_MATRIX:
        return None
    held = bytearray(2 * n + 64)
    run(from_bytes, held, (1).to_bytes(n, "little"))
    unit = field.reduce(int.from_bytes(held, "little"))
    over = field.inv(unit)

    def linear(statement: str, first: int, step: int) -> Claim:
        """The map that takes x^i to first * step^i."""
        algebra = Polynomials(0, n)
        return Claim(
            statement, algebra, [algebra.b], lambda: [2 * r for r in _powers(field, first, step, n)]
        )

    def frobenius(statement: str, times: int) -> Claim:
        first = field.mul(unit, field.pow(over, 1 << times))
        return linear(statement, first, field.pow(field.reduce(2), 1 << times))

    x = field.reduce(2)
    if match := re.fullmatch(r"frobenius_(\d+)_\w+", name):
        return frobenius(f"a^(2^{match[1]})", int(match[1]))
    if name in ("sqr", "sqrt"):
        return frobenius("a^2", 1) if name == "sqr" else frobenius("the square root", n - 1)
    if name in ("neg", "from_bytes", "to_bytes"):
        factor = {"neg": 1, "from_bytes": unit, "to_bytes": over}[name]
        return linear("-a" if name == "neg" else "the encoding", factor, x)
    if name not in ("add", "sub", "mul") or n > _LARGEST_TENSOR:
        return None
    algebra = Polynomials(n, n)

    def product() -> Bits:
        rows = _powers(field, over, x, 2 * n - 1)
        return [
            sum((row >> i) % field.order << algebra.row * (i + 1) + 1 for i in range(n))
            for row in rows
        ]

    def total() -> Bits:
        return [a ^ b for a, b in zip(algebra.a, algebra.b, strict=True)]

    statement, expected = ("a * b", product) if name == "mul" else ("a + b", total)
    return Claim(statement, algebra, [algebra.a, algebra.b], expected)


def _powers(field: BinaryField, first: int, step: int, count: int) -> list[int]:
    """For each coefficient, its bit in each of first, first * step, first * step^2, ..."""
    images = [first]
    while len(images) < count:
        images.append(field.mul(images[-1], step))
    return bitmatrix.transpose(images, field.degree)
