"""GoppaCoefficients enter the FFT here, in a way whose transpose is the way out for power sums."""

from ...algebra import bitmatrix
from ...algebra.dual_basis import dual_matrices
from ...ir import Builder, Pointer
from ..minimise_xor import apply_matrix
from .transform import AdditiveFFT


def take_coefficients(k: Builder, fft: AdditiveFFT, coefficients: Pointer, source: Pointer) -> None:
    """Moves blocks from their natural order to the FFT's, out of the dual basis.

    It leaves zeros in `source`, so that its transpose overwrites `source` instead of adding to it.
    """
    sliced, length = fft.sliced, fft.shape.length
    count = fft.term_blocks
    rows = bitmatrix.transpose(dual_matrices(sliced.algebra)[1], sliced.degree)
    with k.step("change of basis"):
        for at in k.loop(count * sliced.size, stride=sliced.size):
            (coefficients + at).store_words(apply_matrix(rows, sliced.load(source + at)))
            (source + at).store_words(sliced.constant(k, 0))
    with k.step("order of the coefficients"):
        for (plane,) in sliced.planes(k, coefficients):
            words = sliced.load_plane(plane, count)
            words[-1] &= (1 << (length - (count - 1) * sliced.width)) - 1
            sliced.store_plane(plane, fft.to_layout(words))
