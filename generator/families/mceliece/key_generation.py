"""Which kernels key generation needs, and how much work space.

Its driver also calls Keccak and Berlekamp-Massey, which decapsulation brings to every set.
"""

from ...algebra.integers import ceil_div
from ...algorithms.elimination import ByMasks, ByTables, Elimination, Product, tiles
from ...algorithms.elimination.movable import move_pivots_kernel
from ...choice import Chooser
from ...family import Variant
from ...fields.bitsliced import Bitsliced
from ...interface import scheme_function
from ...passes.cost import estimate
from ...targets import Target
from . import permutation
from .kernels import goppa, parity_check
from .kernels.berlekamp_massey import state_bytes
from .kernels.code import Code
from .params import McElieceParams

FUNCTIONS = (
    scheme_function(
        "keypair",
        "A new key pair from 32 random bytes, drawn in one call. It allocates. Its time shows how "
        "many attempts were discarded, which says nothing about the key. On P_ERROR_MEMORY or "
        "P_ERROR_RANDOM, pk and sk are untouched.",
    ),
)

_DRIVER_STACK = 512  # pointers and counters; all else is in the work space


def _choose(
    params: McElieceParams, slabs: int, target: Target, chooser: Chooser
) -> tuple[Product, str]:
    """How to multiply bit matrices, and how to treat the columns outside the square."""
    word = target.widest
    products: dict[str, Product] = {"masks": ByMasks(word)}
    if target.has("lookup", word):
        products["tables"] = ByTables(word)

    def cycles(product: Product, rows: int, columns: int) -> float:
        kernel = product.kernel("product", rows, slabs, 2 * ceil_div(columns, 2 * tiles.SIDE))
        return estimate(kernel, target).throughput

    costs = {name: cycles(product, slabs, params.k) for name, product in products.items()}
    name = chooser.choose("bit_products", costs)
    product, selected = products[name], (slabs + 1) / 2  # a selection reads half of the slabs
    extra = {
        "replay": cycles(product, 1, params.k) * selected,
        "inverse": cycles(product, slabs, params.r) + cycles(product, 1, params.r) * selected / 3,
    }
    ways = {way: costs[name] + more for way, more in extra.items()}
    return product, chooser.choose("public_key", ways)


def variant(params: McElieceParams, code: Code, target: Target, chooser: Chooser) -> Variant:
    word, border = target.widest, parity_check.border(params.r)
    # A small field narrows the FFT's words, but the matrix can always use the widest.
    sliced = code.sliced if code.sliced.word == word else Bitsliced(code.field, word, "wide")
    slabs = (border + params.r) // tiles.SIDE
    product, way = _choose(params, slabs, target, chooser)
    elimination = Elimination(product, slabs, spare=int(params.semi_systematic))
    strip = elimination.strip_columns(params.k)
    own = Variant(
        [
            goppa.sequence_kernel(code, params.goppa_modulus),
            goppa.polynomial_kernel(code),
            parity_check.rows_kernel(sliced, params.t),
            tiles.from_rows_kernel(word),
            *([parity_check.border_kernel(sliced, params.t)] if border else []),
            elimination.reduce_kernel,
            *([move_pivots_kernel(elimination)] if params.semi_systematic else []),
            *([elimination.replay_kernel] if way == "replay" else []),
            *([elimination.invert_kernel, elimination.multiply_kernel] if way == "inverse" else []),
            tiles.to_rows_kernel(word),
        ],
        drivers=["mceliece/keypair.c.j2"],
        context={
            "keypair": {
                "lanes": word.bits,
                "border": border,
                "way": way,
                "square_columns": elimination.square_columns,
                "strip_columns": strip,
                "records": elimination.record_bytes,
                "picks": elimination.picks_bytes(strip),
                "state": state_bytes(code),
                "goppa_work": goppa.work_bytes(code),
            }
        },
        driver_stack=_DRIVER_STACK,
        runtime=["random", "sponge", "work"],
        notes=[
            f"keypair finds its pivots in {slabs} panels of {tiles.SIDE} columns, then makes "
            f"the public key in strips of {strip} columns."
        ],
    )
    return Variant.joined([own, permutation.variant(code, target)])
