"""A library takes a target only if the CPU has its features and the system saves its registers.

Bochs plays each machine, and would fault at an instruction that the machine lacks.
"""

import pytest

from support.building import as_text, cases
from support.emulator import SAVES_AVX, SAVES_SSE, emulate

AVX512_PARTS = "dq", "bw", "vbmi", "vbmi2", "ifma52", "vnni"
MACHINES = {
    "Tiger Lake": ({}, "avx512"),
    "no ZMM saved": ({"saved": SAVES_AVX}, "gfni"),
    "no YMM saved": ({"saved": SAVES_SSE}, "ssse3"),
    **{f"no {part}": ({"lacks": [f"avx512{part}"]}, "gfni") for part in AVX512_PARTS},
    "no GFNI": ({"lacks": ["gfni"]}, "vpclmul"),
    "no VPCLMULQDQ": ({"lacks": ["vaes_vpclmulqdq"]}, "avx2"),
    "Arrow Lake": ({"cpu": "arrow_lake", "saved": SAVES_AVX}, "gfni"),
    "Skylake-X": ({"cpu": "corei7_skylake_x"}, "avx2"),
    "Haswell": ({"cpu": "corei7_haswell_4770", "saved": SAVES_AVX}, "avx2"),
}


@pytest.mark.parametrize(
    "machine", cases(MACHINES, ["Tiger Lake", "no ZMM saved", "no ifma52", "no GFNI", "Skylake-X"])
)
def test_the_best_target_that_a_machine_can_run(samples, machine):
    settings, target = MACHINES[machine]
    program = samples.usual("linear_map").link("static-transcript", "transcript.c", "-static")
    samples.assert_passed("linear_map", as_text(emulate(program, **settings)), [target])
