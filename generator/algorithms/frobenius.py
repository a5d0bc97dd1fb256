"""The powers of the Frobenius map a -> a^p as kernels, which are built once and composed."""

from abc import ABC, abstractmethod

from ..algebra.bitmatrix import ones
from ..contracts import FrobeniusPower
from ..fields.protocol import Field
from ..fields.signatures import unary
from ..ir import Builder, Kernel, Pointer


def powers_of_two(times: int) -> list[int]:
    """Returns those whose sum is `times`."""
    return [1 << bit for bit in ones(times)]


class FrobeniusMaps(ABC):
    """A representation supplies the code of a single map, and says which powers get their own."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self._kernels: dict[tuple[int, str], Kernel] = {}

    def parts(self, times: int) -> list[int]:
        """Returns the single maps that make up the power `times`, which is below the degree."""
        return [times] if times else []

    @abstractmethod
    def _single(self, k: Builder, r: Pointer, a: Pointer, times: int, name: str) -> Kernel:
        """Finishes the kernel of a single map by the named method, or by any for no name."""

    def kernel(self, times: int, method: str = "") -> Kernel:
        """Returns the kernel (r, a) for r = a^(p^times)."""
        field = self.field
        times %= field.degree
        if (times, method) not in self._kernels:
            name = f"frobenius_{times}_{method}" if method else f"frobenius_{times}"
            k = Builder(name, FrobeniusPower(field.algebra, times), layout=field.layout)
            r, a = unary(k, field.single.used_size)
            if self.parts(times) == [times]:
                self._kernels[times, method] = self._single(k, r, a, times, method)
            else:
                self.apply(r, a, times)
                self._kernels[times, method] = k.finish()
        return self._kernels[times, method]

    def apply(self, r: Pointer, a: Pointer, times: int) -> None:
        """Sets r to a^(p^times), by a call for each single map."""
        parts = self.parts(times % self.field.degree)
        if not parts:
            self.field.in_memory.copy(r, a)
        for i, part in enumerate(parts):
            r.offset.builder.call(self.kernel(part), r, r if i else a)
