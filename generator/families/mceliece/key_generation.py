"""This module picks the kernels of key generation, and sizes its work space.

Its driver also calls Keccak and Berlekamp-Massey, which decapsulation brings to every set.
"""

from ...algorithms.benes import control_bits_kernel, control_work_bytes
from ...algorithms.elimination import Elimination, TileProduct, choose_product, tiles
from ...algorithms.elimination.movable import move_pivots_kernel
from ...algorithms.recurrences import MinimalPolynomial
from ...algorithms.sorting import SortingNetwork
from ...choice import Chooser
from ...family import Variant
from ...fields.bitsliced import Bitsliced
from ...interface import scheme_function
from .kernels import parity_check
from .kernels.code import McElieceCode
from .kernels.ordering import ordering_kernel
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


def _choose_way(params: McElieceParams, product: TileProduct, slabs: int, chooser: Chooser) -> str:
    """Chooses how to treat the columns outside the square."""
    selected = (slabs + 1) / 2  # a selection reads half of the slabs
    inversion = product.cycles(slabs, slabs, params.r)
    inversion += product.cycles(1, slabs, params.r) * selected / 3
    extra = {"replay": product.cycles(1, slabs, params.k) * selected, "inverse": inversion}
    shared = product.cycles(slabs, slabs, params.k)
    return chooser.choose("public_key", {way: shared + more for way, more in extra.items()})


def variant(params: McElieceParams, code: McElieceCode, chooser: Chooser) -> Variant:
    target, word, border = code.target, code.target.widest, parity_check.border(params.r)
    # A small field narrows the FFT's words, but the matrix can always use the widest.
    sliced = code.sliced if code.sliced.kind == word else Bitsliced(code.field, word, "wide")
    slabs = (border + params.r) // tiles.SIDE
    product = choose_product(target, word, chooser, slabs, params.k)
    way = _choose_way(params, product, slabs, chooser)
    elimination = Elimination(product, slabs, spare=int(params.semi_systematic))
    sizes = elimination.sizes(params.k)
    goppa = MinimalPolynomial(code.solver, params.goppa_modulus, entry_bytes=2)
    sort32, sort64 = (
        SortingNetwork(target, 32, code.m, may_spill=True),
        SortingNetwork(target, 64, code.m),
    )
    return Variant(
        [
            goppa.sequence_kernel(),
            goppa.polynomial_kernel(),
            parity_check.rows_kernel(sliced, params.t),
            tiles.from_rows_kernel(target, word),
            *([parity_check.border_kernel(sliced, params.t)] if border else []),
            elimination.reduce_kernel,
            *([move_pivots_kernel(elimination)] if params.semi_systematic else []),
            *([elimination.replay_kernel] if way == "replay" else []),
            *([elimination.invert_kernel, elimination.multiply_kernel] if way == "inverse" else []),
            tiles.to_rows_kernel(target, word),
            ordering_kernel(sort64),
            control_bits_kernel(sort32),
        ],
        drivers=["mceliece/keypair.c.j2"],
        context={
            "keypair": {
                "lanes": word.bits,
                "border": border,
                "way": way,
                **sizes,
                "state": code.solver.state_bytes,
                "goppa_work": goppa.work.size,
                "permutation_work": max(sort64.size, control_work_bytes(sort32)),
            }
        },
        driver_stack=_DRIVER_STACK,
        runtime=["random", "sponge", "work"],
        notes=[
            f"keypair finds its pivots in {slabs} panels of {tiles.SIDE} columns, then makes "
            f"the public key in strips of {sizes['strip_columns']} columns."
        ],
    )
