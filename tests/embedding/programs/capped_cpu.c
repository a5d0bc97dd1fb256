/* Stands in for the library's CPU detection, so that one build runs each of its targets in turn.
 * It only hides features: what the CPU lacks stays missing. */
#include "src/runtime/runtime.h"
#undef cpu_features
#define cpu_features real_features
unsigned real_features(void);
#include "src/runtime/cpu.c"

/* A program sets this, or else its build defines HIGHEST_TARGET. */
#ifndef HIGHEST_TARGET
#define HIGHEST_TARGET NULL
#endif
const char *highest_target = HIGHEST_TARGET;

unsigned PREFIXED(cpu_features)(void)
{
    unsigned allowed = ~0u;
    if (!strcmp(highest_target, "portable"))
        allowed = 0;
    else if (!strcmp(highest_target, "sse2"))
        allowed = CPU_SSE2;
    else if (!strcmp(highest_target, "ssse3"))
        allowed = CPU_SSE2 | CPU_SSSE3;
    else if (!strcmp(highest_target, "avx2"))
        allowed = ~(unsigned)(CPU_VPCLMULQDQ | CPU_GFNI | CPU_AVX512F);
    else if (!strcmp(highest_target, "vpclmul"))
        allowed = ~(unsigned)(CPU_GFNI | CPU_AVX512F);
    else if (!strcmp(highest_target, "gfni"))
        allowed = ~(unsigned)CPU_AVX512F;
    return real_features() & allowed;
}
