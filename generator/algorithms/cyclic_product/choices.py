"""The choice among the methods, each of which is priced without being built."""

from itertools import combinations_with_replacement

from ...algebra.toom_cook import MOST_PARTS
from ...choice import Candidate, Chooser
from ...targets import Target
from .frobenius_fft import FftProduct
from .product import CyclicProduct
from .toom import ToomProduct

_BY_MOST_PARTS = {2: "karatsuba", 3: "toom3", 4: "toom4"}
PRODUCT_METHODS = *_BY_MOST_PARTS.values(), "fft"
_MOST_LEVELS = 3


def choose_cyclic_product(n: int, target: Target, chooser: Chooser) -> CyclicProduct:
    """Tries the FFT, and every list of levels whose numbers of parts do not grow downwards."""
    products: list[tuple[str, CyclicProduct]] = [
        (_BY_MOST_PARTS[splits[0]], ToomProduct(n, target, splits))
        for depth in range(1, _MOST_LEVELS + 1)
        for splits in combinations_with_replacement(range(MOST_PARTS, 1, -1), depth)
    ]
    products.append(("fft", FftProduct(n, target)))
    return chooser.best([Candidate({"product": word}, p.cycles(), p) for word, p in products])
