/* What drivers and kernels need from the machine. The runtime is the only hand-written C in an
 * output folder; it is the same for every set, and holds no arithmetic. */
#ifndef FIELDSMITH_RUNTIME_INCLUDED
#define FIELDSMITH_RUNTIME_INCLUDED

#include <stddef.h>
#include <stdint.h>

#include "../config.h"

/* A freestanding build may have no <string.h>, and would make a call of every small copy. */
#if __STDC_HOSTED__ || !GNU_C
#include <string.h>
#else
#undef memcmp
#undef memcpy
#undef memmove
#undef memset
#define memcmp __builtin_memcmp
#define memcpy __builtin_memcpy
#define memmove __builtin_memmove
#define memset __builtin_memset
#ifndef _MM_MALLOC_H_INCLUDED
#define _MM_MALLOC_H_INCLUDED /* or gcc's intrinsics would ask for <stdlib.h> */
#endif
#endif

#if GNU_C && (defined(__ELF__) || defined(__APPLE__))
#define INTERNAL __attribute__((visibility("hidden")))
#else
#define INTERNAL
#endif

#if GNU_C
#define NOINLINE __attribute__((noinline))
#elif defined(_MSC_VER)
#define NOINLINE __declspec(noinline)
#else
#define NOINLINE
#endif

/* The features that both the CPU and the operating system support, as bits of config.h. */
#define cpu_features PREFIXED(cpu_features)
INTERNAL unsigned cpu_features(void);

/* A function that starts with HOLD_DIT() runs with Arm's bit for data-independent timing set, and
 * leaves the bit as it found it. Older assemblers know the register by its number alone. */
#if defined(USE_DIT) && defined(__aarch64__) && GNU_C
#define HOLD_DIT() __attribute__((cleanup(restore_dit), unused)) int dit_was_clear = set_dit()

static inline int set_dit(void)
{
    static unsigned known; /* never 0 once it is set; threads may race, but store the same value */
    unsigned features = __atomic_load_n(&known, __ATOMIC_RELAXED);
    uint64_t dit;
    if (!features)
        __atomic_store_n(&known, features = cpu_features(), __ATOMIC_RELAXED);
    if (!(features & CPU_DIT))
        return 0;
    __asm__ volatile("mrs %0, s3_3_c4_c2_5" : "=r"(dit));
    if (dit)
        return 0;
    /* The barriers keep later instructions from starting before the bit is set. */
    __asm__ volatile("msr s3_3_c4_c2_5, %0\n\tdsb nsh\n\tisb" : : "r"(UINT64_C(1) << 24) : "memory");
    return 1;
}

static inline void restore_dit(const int *was_clear)
{
    if (*was_clear)
        __asm__ volatile("msr s3_3_c4_c2_5, xzr" : : : "memory");
}
#elif defined(USE_DIT) && defined(_M_ARM64)
#error "setting the DIT bit needs gcc or clang"
#else
#define HOLD_DIT() ((void)0)
#endif

/* Zeroes memory, even if nothing reads it afterwards. */
static inline void wipe(void *memory, size_t size)
{
#if GNU_C
    memset(memory, 0, size);
    __asm__ volatile("" : : "r"(memory) : "memory");
#else
    for (volatile uint8_t *byte = memory; size--;)
        *byte++ = 0;
#endif
}

/* Zeroes dead frames below the caller's, where a compiler may have spilled secrets, and gives
 * `status` back. A driver ends with wipe_stack, and the public function then wipes the driver's own
 * frame. So a driver with large variables leaves the secrets to a NOINLINE function. */
#define wipe_below PREFIXED(wipe_below)
INTERNAL int wipe_below(size_t size, int status);
#define wipe_stack() ((void)wipe_below(KERNEL_STACK_BYTES, 0))
#define DRIVER_FRAME_BYTES 2048

/* Gives `size` bytes aligned to 64, or NULL. work_free wipes them. */
#define work_alloc PREFIXED(work_alloc)
#define work_free PREFIXED(work_free)
INTERNAL void *work_alloc(size_t size);
INTERNAL void work_free(void *work, size_t size);

/* Draws from rng, or from the operating system if that is NULL. Nonzero means failure. */
#define draw_random PREFIXED(draw_random)
INTERNAL int draw_random(int (*rng)(void *, uint8_t *, size_t), void *ctx, uint8_t *out, size_t len);

/* Marks the place where a value derived from secrets becomes public, and says why that is safe.
 * A build with FIELDSMITH_VALGRIND tells valgrind, so that it can check all other places. */
#ifdef FIELDSMITH_VALGRIND
#include <valgrind/memcheck.h>
#define declassify(pointer, size, reason) ((void)VALGRIND_MAKE_MEM_DEFINED(pointer, size))
#else
#define declassify(pointer, size, reason) ((void)(pointer), (void)(size))
#endif

#endif
