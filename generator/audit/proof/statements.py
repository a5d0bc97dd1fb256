"""Says what each coefficient of a result must be in an odd field, from the spec's modulus."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

import flint

from ...contracts import CoefficientOperation, DivisionByCoefficient, FieldOperation, FrobeniusPower
from .bases import Basis

FieldContract = FieldOperation | FrobeniusPower | CoefficientOperation | DivisionByCoefficient
Coefficient = TypeVar("Coefficient")

STATEMENTS = {
    "add": "a + b",
    "sub": "a - b",
    "neg": "-a",
    "mul": "a * b",
    "sqr": "a^2",
    "inv": "1 / a, and 0 for 0",
    "equal": "1 if a = b, else 0",
    "mul_many": "r[i] = a[i] * b[i], for any count",
    "add_many": "r[i] = a[i] + b[i], for any count",
    "sub_many": "r[i] = a[i] - b[i], for any count",
    "scale_add": "r[i] += c * a[i], for any count",
    "to_bytes_many": "the encoding of each a[i], for any count",
    "from_bytes_many": "what from_bytes makes of each encoding, for any count",
    "dot": "the sum of a[i] * b[i], for any count",
    "to_bytes": "the encoding of a",
    "from_bytes": "the inverse of to_bytes on canonical encodings, and refuses all others",
    "from_uint": "value modulo p",
    "divide": "a / r for an r in GF(p)",
    "frobenius": "a power of the Frobenius map",
}


def operation_of(contract: FieldContract) -> str:
    if isinstance(contract, FrobeniusPower):
        return "frobenius"
    return "divide" if isinstance(contract, DivisionByCoefficient) else contract.operation


@lru_cache(maxsize=64)
def _powers(p: int, modulus: tuple[int, ...], times: int, count: int) -> list[list[int]]:
    """Lists the coefficients of the first powers of x^(p^times), modulo the modulus."""
    ring: Any = flint.fmpz_mod_poly_ctx(p)
    divisor, image, power = ring(list(modulus)), ring([0, 1]), ring([1])
    if times:
        earlier = ring(_powers(p, modulus, times - 1, 2)[1]) if times > 1 else image
        step = ring(_powers(p, modulus, 1, 2)[1]) if times > 1 else image.pow_mod(p, divisor)
        image = step.compose_mod(earlier % divisor, divisor)
    rows = []
    for _ in range(count):
        rows.append([int(c) for c in power.coeffs()])
        power = power * image % divisor
    return rows


class Extension(NamedTuple, Generic[Coefficient]):
    """This is GF(p)[x] modulo the modulus, on coefficients that are a domain's polynomials."""

    p: int
    modulus: tuple[int, ...]
    total: Callable[[Sequence[tuple[int, Coefficient]]], Coefficient]  # of factor times polynomial
    product: Callable[[Coefficient, Coefficient], Coefficient]
    held: Basis | None = None  # of the coefficients in memory, unless it is the powers of x
    encoded: Basis | None = None  # of those in an encoding, likewise

    def substituted(self, a: Sequence[Coefficient], times: int) -> list[Coefficient]:
        """Returns the polynomial with these coefficients, at x^(p^times)."""
        parts: list[list[tuple[int, Coefficient]]] = [[] for _ in self.modulus[1:]]
        for coefficient, row in zip(a, _powers(self.p, self.modulus, times, len(a)), strict=True):
            for part, c in zip(parts, row, strict=False):
                if c:
                    part.append((c, coefficient))
        return [self.total(part) for part in parts]

    def multiplied(self, a: Sequence[Coefficient], b: Sequence[Coefficient]) -> list[Coefficient]:
        terms: list[list[tuple[int, Coefficient]]] = [[] for _ in range(2 * len(a) - 1)]
        for i, x in enumerate(a):
            for j, y in enumerate(b):
                terms[i + j].append((1, self.product(x, y)))
        return self.substituted([self.total(term) for term in terms], 0)

    def result(
        self, contract: FieldContract, inputs: Sequence[Sequence[Coefficient]]
    ) -> list[Coefficient]:
        """Returns what a contract makes of one or two elements. A conversion keeps its element."""
        operation = operation_of(contract)
        source = self.encoded if operation.startswith("from_bytes") else self.held
        target = self.encoded if operation.startswith("to_bytes") else self.held
        flat = [source.to_flat(one, self.total) if source else one for one in inputs]
        result = self._flat_result(contract, flat)
        return target.from_flat(result, self.total) if target else result

    def _flat_result(
        self, contract: FieldContract, inputs: Sequence[Sequence[Coefficient]]
    ) -> list[Coefficient]:
        a, b, operation = inputs[0], inputs[-1], operation_of(contract)
        if isinstance(contract, FrobeniusPower):
            return self.substituted(a, contract.times)
        if operation in ("mul", "sqr", "mul_many", "dot"):
            return self.multiplied(a, b)
        factors = {"add": (1, 1), "sub": (1, -1), "neg": (-1,)}.get(operation, (1,))
        columns = zip(*inputs, strict=True)
        return [self.total(list(zip(factors, column, strict=True))) for column in columns]
