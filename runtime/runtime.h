/* What drivers and kernels need from the machine. The runtime is the only hand-written C in an
 * output folder; it is the same for every set, and holds no arithmetic. */
#ifndef FIELDSMITH_RUNTIME_H
#define FIELDSMITH_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#include "../config.h"

/* A freestanding build may have no <string.h>, and would make a call of every small copy. */
#if __STDC_HOSTED__ || !defined(__GNUC__)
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

#if defined(__GNUC__) && (defined(__ELF__) || defined(__APPLE__))
#define INTERNAL __attribute__((visibility("hidden")))
#else
#define INTERNAL
#endif

#if defined(__GNUC__)
#define NOINLINE __attribute__((noinline))
#elif defined(_MSC_VER)
#define NOINLINE __declspec(noinline)
#else
#define NOINLINE
#endif

enum {
    CPU_AVX2 = 1 << 0,
    CPU_BMI = 1 << 1,
    CPU_BMI2 = 1 << 2,
    CPU_POPCNT = 1 << 3,
    CPU_PCLMUL = 1 << 4,
    CPU_VPCLMULQDQ = 1 << 5,
    CPU_ADX = 1 << 6,
    CPU_SSE2 = 1 << 7,
    CPU_SSSE3 = 1 << 8,
    CPU_PMULL = 1 << 9
};

/* The features that both the CPU and the operating system support. */
#define cpu_features PREFIXED(cpu_features)
INTERNAL unsigned cpu_features(void);

/* Zeroes memory, even if nothing reads it afterwards. */
static inline void wipe(void *memory, size_t size)
{
#ifdef __GNUC__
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
