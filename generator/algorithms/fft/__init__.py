"""This is the bitsliced additive FFT. Its transpose is not written here: a pass derives it."""

from .shape import FftShape, sliced_for_fft
from .transform import AdditiveFFT

__all__ = ["AdditiveFFT", "FftShape", "sliced_for_fft"]
