"""The bitsliced additive FFT. Its transpose is never written here: a pass derives it."""

from .shape import Shape
from .transform import AdditiveFFT

__all__ = ["AdditiveFFT", "Shape"]
