"""Products in GF(2)[x] / (x^n - 1), for n of some thousands of bits and more.

| Module | Holds |
|---|---|
| `product` | The kernels that every method has, and the reduction |
| `toom` | The method of a few `levels` of Toom-Cook, which leave many short products |
| `lanes` | Those products, one in each 128 bits of a vector, by Karatsuba's method |
| `frobenius_fft` | The method of the additive FFT, after the change of basis in `subspace_basis` |
| `choices` | The choice between them, and of the levels |
"""

from .choices import PRODUCT_METHODS, choose_cyclic_product
from .frobenius_fft import FftProduct
from .toom import ToomProduct

__all__ = ["PRODUCT_METHODS", "FftProduct", "ToomProduct", "choose_cyclic_product"]
