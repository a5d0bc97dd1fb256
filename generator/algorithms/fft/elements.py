"""The FFT and its transpose between arrays of elements, each one little-endian 64-bit word."""

from functools import cached_property

from ...algebra.binary_field import BinaryField
from ...algebra.dual_basis import dual_matrices
from ...algebra.integers import ceil_div
from ...contracts import ElementFFT, PowerSums
from ...fields.bitsliced.slicing import slice_kernel, unslice_kernel
from ...ir import Builder, Kernel, Type
from ...passes.transpose import transpose
from ..minimise_xor import apply_matrix
from .shape import Shape, sliced_for_fft
from .sums import take_coefficients
from .transform import AdditiveFFT

ELEMENT_BYTES = 8


class ElementTransforms:
    """A field too small to fill two words gets extra low coordinates that stand for zero, so
    element i is then at place i * `repeats`."""

    def __init__(self, field: BinaryField, length: int, widest: Type) -> None:
        self.sliced = sliced = sliced_for_fft(field, widest)
        spare = max(0, sliced.lane_bits + 1 - field.degree)
        basis = (0,) * spare + tuple(1 << i for i in range(field.degree))
        self.fft = AdditiveFFT("fft", Shape(sliced, basis, length))
        self.repeats = 1 << spare
        self.term_blocks = ceil_div(length, sliced.lanes)
        self.work_bytes = self.fft.value_bytes + self.fft.coefficient_bytes
        self._slice = slice_kernel(sliced, ELEMENT_BYTES)
        self._unslice = unslice_kernel(sliced, ELEMENT_BYTES)

    def _builder(self, name: str, contract: ElementFFT | PowerSums) -> Builder:
        padded = self.term_blocks * self.sliced.lanes
        return Builder(
            name,
            contract,
            layout=f"Elements of {ELEMENT_BYTES} bytes: {padded} terms, of which "
            f"{self.fft.shape.length} count, and {1 << self.fft.shape.digits} values. "
            "`work` is left holding secrets.",
        )

    @cached_property
    def evaluate(self) -> Kernel:
        fft = self.fft
        k = self._builder("evaluate_elements", ElementFFT(self.sliced.field, fft.shape.length))
        values, terms = k.output("values", None), k.input("terms", None)
        work = k.output("work", self.work_bytes)
        coefficients = work + fft.value_bytes
        k.call(self._slice, coefficients, terms, self.term_blocks)
        for (plane,) in fft.planes(k, coefficients):
            fft.store_plane(plane, fft.to_layout(fft.load_plane(plane, self.term_blocks)))
        k.call(fft.kernel, work, coefficients)
        k.call(self._unslice, values, work, fft.shape.blocks)
        return k.finish()

    @cached_property
    def _in_dual_basis(self) -> Kernel:
        """The program whose transpose over GF(2) is the power sums."""
        fft, sliced = self.fft, self.sliced
        k = Builder("dual_fft", "the FFT, in the dual basis.", layout=sliced.layout)
        terms = k.inout("terms", self.term_blocks * sliced.size)
        values = k.output("values", fft.value_bytes)
        coefficients = k.scratch("coefficients", fft.coefficient_bytes)
        take_coefficients(k, fft, coefficients, terms)
        k.call(fft.kernel, values, coefficients)
        dual, _ = dual_matrices(sliced.field)
        with k.step("change of basis back"):
            for at in k.loop(fft.value_bytes, stride=sliced.size):
                (values + at).store_words(apply_matrix(dual, sliced.load(values + at)))
        return k.finish()

    @cached_property
    def power_sums(self) -> Kernel:
        computes = "terms[j] = the sum of values[i] * i^j, as blocks. It clears the values."
        backward = transpose(self._in_dual_basis, self.fft.FIXED, "sum_powers", computes)
        k = self._builder("sum_elements", PowerSums(self.sliced.field, self.fft.shape.length))
        terms, values = k.output("terms", None), k.input("values", None)
        work = k.output("work", self.work_bytes)
        sums = work + self.fft.value_bytes
        k.call(self._slice, work, values, self.fft.shape.blocks)
        k.call(backward, sums, work)
        k.call(self._unslice, terms, sums, self.term_blocks)
        return k.finish()
