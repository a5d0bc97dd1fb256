"""The adapter from values to calls, for an arithmetic whose products are too long to repeat."""

from abc import abstractmethod

from ..ir import Buffer, Builder, Kernel, Pointer, Value
from .protocol import Arithmetic, Form, Prepared, Reduced, Wide

_OPERANDS = "first_factor", "second_factor"


class ByCalls(Arithmetic):
    """Stores the operands to scratch, calls a kernel and loads the result. It prepares nothing."""

    @property
    @abstractmethod
    def product_kernel(self) -> Kernel:
        """The kernel (r, a, b) that writes a Wide in the saved layout."""

    @property
    def product_size(self) -> int:
        result = self.product_kernel.params[0]
        assert isinstance(result, Buffer) and result.size
        return result.size

    @property
    def prepared_count(self) -> int:
        return self.element_count

    def prepare(self, a: Reduced) -> Prepared:
        return a

    def scratch(self, k: Builder, number: int = 0) -> Pointer:
        """Returns the place of one operand of every call in the kernel."""
        return k.shared_scratch(_OPERANDS[number], self.used_size)

    def spill(self, a: Reduced, number: int = 0) -> Pointer:
        place = self.scratch(a[0].builder, number)
        self.store(place, a)
        return place

    def result_of(self, k: Builder, kernel: Kernel, *args: Pointer | Value) -> Reduced:
        """Returns the element that a kernel writes to its first argument."""
        k.call(kernel, self.scratch(k), *args)
        return self.load(self.scratch(k))

    def apply(self, kernel: Kernel, *operands: Reduced) -> Reduced:
        places = [self.spill(operand, i) for i, operand in enumerate(operands)]
        return self.result_of(operands[0][0].builder, kernel, *places)

    def multiply(self, a: Prepared, b: Prepared) -> Wide:
        return self.multiply_at(self.spill(a, 0), self.spill(b, 1))

    def multiply_at(self, a: Pointer, b: Pointer) -> Wide:
        k = a.offset.builder
        result = k.shared_scratch("unreduced", self.product_size)
        k.call(self.product_kernel, result, a, b)
        return self.restore(result, Form.WIDE)

    def reduce_by(self, kernel: Kernel, total: Wide) -> Reduced:
        """Reduces by a kernel (r, a) that reads a Wide in the saved layout."""
        k = total[0].builder
        source = k.shared_scratch("unreduced", self.product_size)
        self.save(source, total)
        return self.result_of(k, kernel, source)
