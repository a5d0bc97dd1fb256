/* Prints what runtime/cpu.c finds when it is built for the system SYSTEM_<name>, whose answers are
 * played here: first for a CPU with neither PMULL nor DIT, then for one with each. */
#include <stdio.h>
#include <string.h>

#include "src/runtime/runtime.h"

static int pmull, dit;

#undef __linux__
#if defined(SYSTEM_FreeBSD) || defined(SYSTEM_OpenBSD)
#ifdef SYSTEM_FreeBSD
#define __FreeBSD__ 14
#else
#define __OpenBSD__ 1
#endif
int elf_aux_info(int key, void *answer, int size)
{
    unsigned long hwcap = 0xef | (pmull ? 0x10 : 0) | (dit ? 0x1000000 : 0);
    memcpy(answer, &hwcap, (size_t)size);
    return key != 25;
}
#elif defined(SYSTEM_NetBSD)
#define __NetBSD__ 1
int sysctlbyname(const char *name, void *answer, size_t *size, const void *change, size_t length)
{
    uint64_t registers[] = {0, pmull ? 0x20 : 0x10, (uint64_t)dit << 48};
    memcpy(answer, registers, *size);
    return strcmp(name, "machdep.cpu0.cpu_id") || change || length;
}
#elif defined(SYSTEM_Apple)
#define __APPLE__ 1
int sysctlbyname(const char *name, void *answer, size_t *size, void *change, size_t length)
{
    memcpy(answer, &dit, *size);
    return strcmp(name, "hw.optional.arm.FEAT_DIT") || change || length;
}
#elif defined(SYSTEM_Windows)
#define _WIN32 1
#define dllimport unused
int IsProcessorFeaturePresent(unsigned long feature)
{
    return feature == 30 && pmull;
}
#endif
#include "src/runtime/cpu.c"

int main(void)
{
    for (int cpu = 0; cpu < 3; cpu++) {
        pmull = cpu == 1, dit = cpu == 2;
        unsigned found = cpu_features();
        printf("%s%s%s ", found & CPU_NEON ? "n" : "", found & CPU_PMULL ? "p" : "", found & CPU_DIT ? "d" : "");
    }
    return 0;
}
