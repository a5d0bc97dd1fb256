/* CPU detection. */
#include "runtime.h"

#if defined(__x86_64__) && defined(__GNUC__)
#include <cpuid.h>

static unsigned flag(unsigned word, int bit, unsigned feature)
{
    return word >> bit & 1 ? feature : 0;
}

unsigned cpu_features(void)
{
    unsigned a, b, c, d, features;
    if (!__get_cpuid(1, &a, &b, &c, &d))
        return 0;
    features = CPU_SSE2 | flag(c, 9, CPU_SSSE3) | flag(c, 1, CPU_PCLMUL) | flag(c, 23, CPU_POPCNT);

    /* A CPU may have AVX while the system does not save its registers: ask XCR0, if OSXSAVE lets us. */
    if (!flag(c, 27, 1) || !flag(c, 28, 1))
        return features;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    if ((a & 6) != 6 || !__get_cpuid_count(7, 0, &a, &b, &c, &d))
        return features;
    return features | flag(b, 3, CPU_BMI) | flag(b, 5, CPU_AVX2) | flag(b, 8, CPU_BMI2) |
           flag(b, 19, CPU_ADX) | flag(c, 10, CPU_VPCLMULQDQ);
}
#elif defined(__aarch64__) && (defined(__ARM_FEATURE_AES) || defined(__ARM_FEATURE_CRYPTO))
unsigned cpu_features(void)
{
    return CPU_PMULL;
}
#elif defined(__aarch64__) && defined(__linux__) && __STDC_HOSTED__
#include <sys/auxv.h>

unsigned cpu_features(void)
{
    return getauxval(AT_HWCAP) >> 4 & 1 ? CPU_PMULL : 0; /* HWCAP_PMULL */
}
#else
unsigned cpu_features(void)
{
    return 0;
}
#endif
