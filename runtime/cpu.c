/* CPU detection. */
#include "runtime.h"

#if defined(__x86_64__) && GNU_C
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
#elif defined(__aarch64__) && GNU_C
/* Only the system can read an Arm CPU's features. Where it does not tell of DIT, the embedder who
 * asks for that bit vouches for it. */
#if __STDC_HOSTED__ && (defined(__linux__) || defined(__FreeBSD__) || defined(__OpenBSD__)) && __has_include(<sys/auxv.h>)
#include <sys/auxv.h>

static unsigned system_features(void)
{
    unsigned long hwcap = 0;
#ifdef __linux__
    hwcap = getauxval(AT_HWCAP);
#else
    if (elf_aux_info(AT_HWCAP, &hwcap, sizeof hwcap))
        return 0;
#endif
    return ((hwcap >> 4) & 1 ? CPU_PMULL : 0) | ((hwcap >> 24) & 1 ? CPU_DIT : 0);
}
#elif __STDC_HOSTED__ && defined(__NetBSD__)
#include <sys/param.h>
#include <sys/sysctl.h>
#include <aarch64/armreg.h>

static unsigned system_features(void)
{
    struct aarch64_sysctl_cpu_id id;
    size_t size = sizeof id;
    if (sysctlbyname("machdep.cpu0.cpu_id", &id, &size, NULL, 0))
        return 0;
    return (((id.ac_aa64isar0 >> 4) & 15) >= 2 ? CPU_PMULL : 0) | ((id.ac_aa64pfr0 >> 48) & 15 ? CPU_DIT : 0);
}
#elif __STDC_HOSTED__ && defined(__APPLE__) && defined(USE_DIT)
int sysctlbyname(const char *, void *, size_t *, void *, size_t);

static unsigned system_features(void)
{
    int present = 0;
    size_t size = sizeof present;
    return !sysctlbyname("hw.optional.arm.FEAT_DIT", &present, &size, NULL, 0) && present ? CPU_DIT : 0;
}
#elif __STDC_HOSTED__ && defined(_WIN32)
/* <windows.h> would define thousands of names in a single-file build. */
__attribute__((dllimport)) int IsProcessorFeaturePresent(unsigned long);

static unsigned system_features(void)
{
    enum { ARM_V8_CRYPTO = 30 };
    return (IsProcessorFeaturePresent(ARM_V8_CRYPTO) ? CPU_PMULL : 0) | CPU_DIT;
}
#else
static unsigned system_features(void)
{
    return CPU_DIT;
}
#endif

unsigned cpu_features(void)
{
#if defined(__ARM_FEATURE_AES) || defined(__ARM_FEATURE_CRYPTO)
    return CPU_NEON | CPU_PMULL | system_features();
#else
    return CPU_NEON | system_features();
#endif
}
#else
unsigned cpu_features(void)
{
    return 0;
}
#endif
