"""Where CPUID reports each feature.

A probe is the leaf, the register, the bit, and the bits of XCR0 that say that the system saves the
registers which the feature uses.
"""

from ..model import Feature

_EBX, _ECX, _EDX = 1, 2, 3
_YMM = 0b110

SSE2 = Feature("sse2", (1, _EDX, 26, 0))
SSSE3 = Feature("ssse3", (1, _ECX, 9, 0))
PCLMUL = Feature("pclmul", (1, _ECX, 1, 0))
POPCNT = Feature("popcnt", (1, _ECX, 23, 0))
BMI = Feature("bmi", (7, _EBX, 3, 0))
AVX2 = Feature("avx2", (7, _EBX, 5, _YMM))
BMI2 = Feature("bmi2", (7, _EBX, 8, 0))
ADX = Feature("adx", (7, _EBX, 19, 0))
VPCLMULQDQ = Feature("vpclmulqdq", (7, _ECX, 10, _YMM))
