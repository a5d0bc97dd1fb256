"""The sets of McBits and CFS, on the best target and on `avx2`, which is nearest to Ivy Bridge."""

from generator.families.mceliece.family import MCBITS_CYCLES

from .. import own_programs
from ..library import NATIVE, Changes

# Ivy Bridge cycles for each ciphertext of a batch. The stages are from the slide "Results".
DECODING_CYCLES = {f"mcbits{n}_{t}": cycles for (n, t), cycles in MCBITS_CYCLES.items()}
STAGE_CYCLES = {
    "mcbits4096_41": {
        "permutation": 8622 + 8520,
        "syndrome": 20846,
        "berlekamp_massey": 7714,
        "roots": 14794,
    }
}

# The slide "The additive FFT": field additions and products for each point, to find the roots.
COUNTED_SET = "mcbits4096_41"
OPERATIONS_PER_POINT = {"Horner's rule": (41, 41), "McBits": (6.01, 2.09)}

_STAGES = "goppa_weights", "permutation", "syndrome", "berlekamp_massey", "roots"
_AVX2 = {"avx2": Changes("avx2")}

DECODING = [
    own_programs.case(name, (*_STAGES, "dec", "dec_many"), Changes(NATIVE), _AVX2)
    for name in DECODING_CYCLES
]
CFS = [own_programs.case("cfs20_8", ("keypair", "sign", "verify"), Changes(NATIVE), _AVX2)]
