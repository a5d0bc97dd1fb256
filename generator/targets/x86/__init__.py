"""The targets for x86-64."""

from ..cpus import ZEN3, ZEN5
from ..model import Target
from . import avx2, avx512, gfni, sse

SSE2 = Target("sse2", sse.SSE2, ZEN3)
SSSE3 = Target("ssse3", sse.SSSE3, ZEN3)
AVX2 = Target("avx2", avx2.AVX2, ZEN3)
VPCLMUL = Target("vpclmul", avx2.VPCLMUL, ZEN3)
GFNI = Target("gfni", gfni.GFNI, ZEN5, borrows_from=(AVX2, VPCLMUL))
AVX512 = Target("avx512", avx512.AVX512, ZEN5, borrows_from=(AVX2, VPCLMUL, GFNI))
