"""The table [fft] asks for a polynomial's values at every element, and for the transpose."""

from collections.abc import Sequence

from ...algebra.binary_field import BinaryField
from ...algorithms.fft.elements import ElementTransforms
from ...choice import Chooser
from ...family import Variant
from ...fields import Operations
from ...interface import CType, Function, reads, writes
from .feature import Feature


class Fft(Feature):
    name = "fft"
    templates = "field/fft"

    def is_wanted(self) -> bool:
        return self.params.fft_coefficients is not None

    def functions(self) -> Sequence[Function]:
        return (
            Function(
                "evaluate_all",
                CType.INT,
                (
                    writes("values", CType.ELEMENT, length="P_FFT_POINTS"),
                    reads("coefficients", CType.ELEMENT, length="P_FFT_COEFFICIENTS"),
                ),
                "values[i] = f(the element whose encoding is i), for i < P_FFT_POINTS. f has "
                "P_FFT_COEFFICIENTS coefficients, lowest first. It allocates.",
            ),
            Function(
                "power_sums",
                CType.INT,
                (
                    writes("sums", CType.ELEMENT, length="P_FFT_COEFFICIENTS"),
                    reads("values", CType.ELEMENT, length="P_FFT_POINTS"),
                ),
                "sums[j] = the sum over i < P_FFT_POINTS of values[i] * i^j, for "
                "j < P_FFT_COEFFICIENTS, with i read as an encoding and 0^0 = 1. It allocates.",
            ),
        )

    def variant(self, operations: Operations, chooser: Chooser) -> Variant:
        field, length = self.params.field, self.params.fft_coefficients
        assert isinstance(field, BinaryField) and length is not None
        points = self.params.encoding.basis if self.params.encoding else ()
        transforms = ElementTransforms(field, length, operations.field.target, points)
        sizes = {
            "work": transforms.work_bytes,
            "terms": transforms.fft.term_blocks * transforms.sliced.width,
            "repeats": transforms.repeats,
        }
        return Variant(
            [transforms.evaluate, transforms.power_sums],
            drivers=["field/fft/fft_driver.c.j2"],
            context={"fft": sizes},
            driver_stack=256,
            runtime=["work"],
            notes=[transforms.fft.report()],
        )
