"""Where CPUID reports each feature.

A probe is the leaf, the register, the bit, and the bits of XCR0 that say that the system saves the
registers which the feature uses.
"""

from ..model import CpuFeature

_EBX, _ECX, _EDX = 1, 2, 3
_YMM, _ZMM = 0b110, 0b11100110

SSE2 = CpuFeature("sse2", (1, _EDX, 26, 0))
SSSE3 = CpuFeature("ssse3", (1, _ECX, 9, 0))
PCLMUL = CpuFeature("pclmul", (1, _ECX, 1, 0))
AES = CpuFeature("aes", (1, _ECX, 25, 0))
POPCNT = CpuFeature("popcnt", (1, _ECX, 23, 0))
BMI = CpuFeature("bmi", (7, _EBX, 3, 0))
AVX2 = CpuFeature("avx2", (7, _EBX, 5, _YMM))
BMI2 = CpuFeature("bmi2", (7, _EBX, 8, 0))
ADX = CpuFeature("adx", (7, _EBX, 19, 0))
VPCLMULQDQ = CpuFeature("vpclmulqdq", (7, _ECX, 10, _YMM))
VAES = CpuFeature("vaes", (7, _ECX, 9, _YMM))
GFNI = CpuFeature("gfni", (7, _ECX, 8, _YMM))
AVX512 = (
    CpuFeature("avx512f", (7, _EBX, 16, _ZMM)),
    CpuFeature("avx512dq", (7, _EBX, 17, _ZMM)),
    CpuFeature("avx512ifma", (7, _EBX, 21, _ZMM)),
    CpuFeature("avx512bw", (7, _EBX, 30, _ZMM)),
    CpuFeature("avx512vl", (7, _EBX, 31, _ZMM)),
    CpuFeature("avx512vbmi", (7, _ECX, 1, _ZMM)),
    CpuFeature("avx512vbmi2", (7, _ECX, 6, _ZMM)),
    CpuFeature("avx512vnni", (7, _ECX, 11, _ZMM)),
)

# What every x86-64 has, as Intel's tables name it. Without its feature, endbr64 does nothing.
BASELINE = {"x64", "cmov", "sse", "sse2", "multibytenop", "cetibt"}
BASELINE |= {"intel8086", "intel186", "intel286", "intel386"}
# What a C compiler's name of a feature also stands for in those tables.
IMPLIED = {"avx2": "avx", "bmi": "bmi1", "pclmul": "pclmulqdq"}
# The features whose vector instructions have an encoding from before AVX.
WITH_LEGACY_FORMS = {"sse", "sse2", "pclmulqdq", "aes", "gfni"}
