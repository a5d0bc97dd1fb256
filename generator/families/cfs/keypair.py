"""Which kernels key generation needs, and how much work space."""

from ...algebra.integers import ceil_div
from ...algorithms.elimination import ByMasks, ByTables, Elimination, Product, tiles
from ...algorithms.keccak import keccak_kernel
from ...algorithms.sorting import Network
from ...choice import Chooser
from ...family import Variant
from ...interface import scheme_function
from ...ir import W64
from ...passes.cost import estimate
from ...targets import Target
from .kernels import keys
from .kernels.code import Code
from .params import CfsParams

FUNCTIONS = (
    scheme_function(
        "keypair",
        "A new key pair from 32 random bytes, drawn in one call. It allocates. Its time shows how "
        "many Goppa polynomials were discarded. On P_ERROR_MEMORY or P_ERROR_RANDOM, pk and sk "
        "are untouched.",
    ),
)

_DRIVER_STACK = 512  # pointers and counters; all else is in the work space


def _product(code: Code, slabs: int, target: Target, chooser: Chooser) -> Product:
    word = code.sliced.word
    methods: dict[str, Product] = {"masks": ByMasks(word)}
    if target.has("lookup", word):
        methods["tables"] = ByTables(word)
    costs = {
        name: estimate(method.kernel("product", slabs, slabs, code.n // tiles.SIDE), target)
        for name, method in methods.items()
    }
    return methods[chooser.choose("bit_products", {n: c.throughput for n, c in costs.items()})]


def variant(params: CfsParams, code: Code, target: Target, chooser: Chooser) -> Variant:
    word, slabs = code.sliced.word, ceil_div(params.r, tiles.SIDE)
    network = Network("sort64", word, 64, code.m, target.has("min", word, 64))
    elimination = Elimination(_product(code, slabs, target, chooser), slabs)
    strip = elimination.strip_columns(code.n)
    return Variant(
        [
            keccak_kernel(W64),
            keys.support_kernel(code, network),
            keys.goppa_kernel(code, params.extension),
            code.run_kernel,
            keys.parity_check_kernel(code),
            tiles.from_rows_kernel(word),
            elimination.reduce_kernel,
            elimination.replay_kernel,
        ],
        drivers=["cfs/keypair.c.j2"],
        context={
            "sliced": code.sliced,
            "keypair": {
                "goppa_work": keys.goppa_work_bytes(code),
                "square_columns": elimination.square_columns,
                "strip_columns": strip,
                "records": elimination.record_bytes,
                "picks": elimination.picks_bytes(strip),
            },
        },
        driver_stack=_DRIVER_STACK,
        runtime=["random", "sponge", "work"],
    )
