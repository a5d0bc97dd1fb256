/* CPU detection. */
#include "runtime.h"

#if defined(__x86_64__) && GNU_C
#include <cpuid.h>

/* A CPU may have AVX while the system does not save its registers: ask XCR0, if OSXSAVE lets us. */
static unsigned saved_registers(void)
{
    enum { OSXSAVE_AND_AVX = 3 << 27 };
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & OSXSAVE_AND_AVX) != OSXSAVE_AND_AVX)
        return 0;
    __asm__ volatile("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return a;
}

unsigned cpu_features(void)
{
    /* They are sorted by leaf, since each CPUID is slow in a virtual machine. */
    static const struct { unsigned feature, leaf, word, bit, saved; } probes[] = {X86_64_PROBES};
    unsigned words[4] = {0}, saved = saved_registers(), features = 0;
    for (size_t i = 0; i < sizeof probes / sizeof *probes; i++) {
        if ((i == 0 || probes[i].leaf != probes[i - 1].leaf) &&
            !__get_cpuid_count(probes[i].leaf, 0, &words[0], &words[1], &words[2], &words[3]))
            break;
        if (((words[probes[i].word] >> probes[i].bit) & 1) && !(probes[i].saved & ~saved))
            features |= probes[i].feature;
    }
    return features;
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
