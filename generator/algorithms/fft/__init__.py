"""The bitsliced additive FFT. Its transpose is never written here: a pass derives it."""

from .shape import Shape, sliced_for_fft
from .transform import AdditiveFFT

__all__ = ["AdditiveFFT", "Shape", "sliced_for_fft"]
