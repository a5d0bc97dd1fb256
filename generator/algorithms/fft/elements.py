"""These kernels run the FFT and its transpose on arrays of little-endian elements."""

from collections.abc import Sequence
from functools import cached_property

from ...algebra.binary_field import BinaryField
from ...algebra.dual_basis import dual_matrices
from ...contracts import ElementFFT, PowerSums
from ...fields.binary import element_size
from ...fields.bitsliced.slicing import slice_kernel, unslice_kernel
from ...ir import Builder, Kernel
from ...passes.transpose import transpose
from ...targets import Target
from ..minimise_xor import apply_matrix
from .shape import FftShape, sliced_for_fft
from .transform import AdditiveFFT


class ElementTransforms:
    """It holds both directions of one transform.

    A field too small to fill two words gets extra low coordinates that stand for zero, so element i
    is then at place i * `repeats`.
    """

    def __init__(
        self, field: BinaryField, length: int, target: Target, points: Sequence[int] = ()
    ) -> None:
        """`points` has the element for each bit of a value's index, if that is not x^i."""
        self.sliced = sliced = sliced_for_fft(field, target)
        spare = max(0, sliced.lane_bits + 1 - field.degree)
        basis = (0,) * spare + tuple(points or (1 << i for i in range(field.degree)))
        self.fft = AdditiveFFT("fft", FftShape(sliced, basis, length), target)
        self.repeats = 1 << spare
        self.work_bytes = self.fft.value_bytes + self.fft.coefficient_bytes
        self._size = element_size(field.degree)
        self._slice = slice_kernel(sliced, self._size)
        self._unslice = unslice_kernel(sliced, self._size)

    def _builder(self, name: str, contract: ElementFFT | PowerSums) -> Builder:
        padded = self.fft.term_blocks * self.sliced.width
        return Builder(
            name,
            contract,
            layout=f"Elements of {self._size} bytes: {padded} terms, of which "
            f"{self.fft.shape.length} count, and {1 << self.fft.shape.digits} values. "
            "`work` is left holding secrets.",
        )

    @cached_property
    def evaluate(self) -> Kernel:
        fft = self.fft
        k = self._builder("evaluate_elements", ElementFFT(self.sliced.algebra, fft.shape.length))
        values, terms = k.output("values", None), k.input("terms", None)
        work = k.output("work", self.work_bytes)
        coefficients = work + fft.value_bytes
        k.call(self._slice, coefficients, terms, self.fft.term_blocks)
        fft.arrange(k, coefficients)
        k.call(fft.kernel, work, coefficients)
        k.call(self._unslice, values, work, fft.shape.blocks)
        return k.finish()

    @cached_property
    def _in_dual_basis(self) -> Kernel:
        """The transpose of this program over GF(2) gives the power sums."""
        fft, sliced = self.fft, self.sliced
        k = Builder("dual_fft", "the FFT, in the dual basis.", layout=sliced.layout)
        terms = k.inout("terms", self.fft.term_blocks * sliced.size)
        values = k.output("values", fft.value_bytes)
        fft.evaluate_dual(k, values, terms)
        dual, _ = dual_matrices(sliced.algebra)
        with k.step("change of basis back"):
            for at in k.loop(fft.value_bytes, stride=sliced.size):
                (values + at).store_words(apply_matrix(dual, sliced.load(values + at)))
        return k.finish()

    @cached_property
    def power_sums(self) -> Kernel:
        computes = "terms[j] = the sum of values[i] * i^j, as blocks. It clears the values."
        backward = transpose(self._in_dual_basis, self.fft.FIXED, "sum_powers", computes)
        k = self._builder("sum_elements", PowerSums(self.sliced.algebra, self.fft.shape.length))
        terms, values = k.output("terms", None), k.input("values", None)
        work = k.output("work", self.work_bytes)
        sums = work + self.fft.value_bytes
        k.call(self._slice, work, values, self.fft.shape.blocks)
        k.call(backward, sums, work)
        k.call(self._unslice, terms, sums, self.fft.term_blocks)
        return k.finish()
