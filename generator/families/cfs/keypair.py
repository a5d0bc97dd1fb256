"""This module picks the kernels of key generation, and sizes its work space."""

from ...algebra.integers import ceil_div
from ...algorithms.elimination import Elimination, choose_product, tiles
from ...algorithms.keccak import choose_keccak
from ...algorithms.recurrences import MinimalPolynomial
from ...algorithms.sorting import SortingNetwork
from ...choice import Chooser
from ...family import Variant
from ...interface import scheme_function
from .kernels import keys
from .kernels.code import CfsCode
from .params import ELEMENT_BYTES, CfsParams

FUNCTIONS = (
    scheme_function(
        "keypair",
        "A new key pair from 32 random bytes, drawn in one call. It allocates. Its time shows how "
        "many Goppa polynomials were discarded. On P_ERROR_MEMORY or P_ERROR_RANDOM, pk and sk "
        "are untouched.",
    ),
)

_DRIVER_STACK = 512  # pointers and counters; all else is in the work space


def variant(params: CfsParams, code: CfsCode, chooser: Chooser) -> Variant:
    word, slabs = code.sliced.kind, ceil_div(params.r, tiles.SIDE)
    network = SortingNetwork(code.target, 64, code.m)
    goppa = MinimalPolynomial(code.solver, (*params.extension, 1), ELEMENT_BYTES)
    elimination = Elimination(choose_product(code.target, word, chooser, slabs, code.q), slabs)
    return Variant(
        [
            choose_keccak(code.target),
            keys.support_kernel(code, network),
            goppa.sequence_kernel(),
            code.solver.kernel(paired=False),
            goppa.polynomial_kernel(),
            code.run_kernel,
            keys.parity_check_kernel(code),
            tiles.from_rows_kernel(code.target, word),
            elimination.reduce_kernel,
            elimination.replay_kernel,
        ],
        drivers=["cfs/keypair.c.j2"],
        context={
            "sliced": code.sliced,
            "keypair": {
                "state": code.solver.state_bytes,
                "goppa_work": goppa.work.size,
                **elimination.sizes(code.q),
            },
        },
        driver_stack=_DRIVER_STACK,
        runtime=["random", "sponge", "work"],
    )
