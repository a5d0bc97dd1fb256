/* Memory access and the optimisation barrier for C kernels. Memory is little-endian on every
 * machine, and may have any alignment. */
#ifndef FIELDSMITH_WORDS_INCLUDED
#define FIELDSMITH_WORDS_INCLUDED

#include "runtime.h"

/* A kernel stays a function of its own, so that the bound on the stack holds under LTO too. */
#define KERNEL NOINLINE

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
static inline uint64_t LOAD(const uint8_t *from, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, from, size);
    return word;
}

static inline void STORE(uint8_t *to, size_t size, uint64_t word)
{
    memcpy(to, &word, size);
}
#else
static inline uint64_t LOAD(const uint8_t *from, size_t size)
{
    uint64_t word = 0;
    while (size--)
        word = word << 8 | from[size];
    return word;
}

static inline void STORE(uint8_t *to, size_t size, uint64_t word)
{
    for (; size--; word >>= 8)
        *to++ = (uint8_t)word;
}
#endif

/* The same word, which is public from here on. The head of the kernel says why. */
static inline uint64_t REVEALED(uint64_t word)
{
    declassify(&word, sizeof word, "");
    return word;
}

/* The same word, about which the compiler now knows nothing. */
static inline uint64_t OPAQUE(uint64_t word)
{
#if GNU_C
    __asm__("" : "+r"(word));
    return word;
#else
    volatile uint64_t hidden = word;
    return hidden;
#endif
}

#if SIZE_MAX > 0xffffffff
#define SHIFT_LEFT(word, count) ((word) << (count))
#define SHIFT_RIGHT(word, count) ((word) >> (count))
#define UNFOLDED(word) (word)
#define LOW_PRODUCT(a, b) ((a) * (b))
#define HALF_PRODUCT(a, b) ((uint64_t)(a) * (b))
#else
/* For a 32-bit machine, a compiler may shift a word by branching on bit 5 of the count, and may
 * leave shifts and products to library routines that branch. So these work on halves of words. */
static inline uint32_t OPAQUE_HALF(uint32_t half)
{
#if GNU_C
    __asm__("" : "+r"(half));
    return half;
#else
    volatile uint32_t hidden = half;
    return hidden;
#endif
}

static inline uint64_t JOIN_HALVES(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

/* The bits that cross to the other half move in two steps, since C has no shift of a half by 32. */
static inline uint64_t SHIFT_LEFT(uint64_t word, uint64_t count)
{
    uint32_t by = (uint32_t)count & 31, far = OPAQUE_HALF(0 - OPAQUE_HALF(((uint32_t)count >> 5) & 1));
    uint32_t low = (uint32_t)word << by;
    uint32_t high = ((uint32_t)(word >> 32) << by) | (OPAQUE_HALF((uint32_t)word >> 1) >> (31 - by));
    return JOIN_HALVES(low & ~far, (high & ~far) | (low & far));
}

static inline uint64_t SHIFT_RIGHT(uint64_t word, uint64_t count)
{
    uint32_t by = (uint32_t)count & 31, far = OPAQUE_HALF(0 - OPAQUE_HALF(((uint32_t)count >> 5) & 1));
    uint32_t high = (uint32_t)(word >> 32) >> by;
    uint32_t low = ((uint32_t)word >> by) | (OPAQUE_HALF((uint32_t)(word >> 32) << 1) << (31 - by));
    return JOIN_HALVES((low & ~far) | (high & far), high & ~far);
}

/* Thumb-1 has no instruction for the whole product of two halves, the Cortex-M3's ends early on
 * small factors, and Microsoft's compiler may call a routine. Those multiply 16 bits at a time.
 * UNFOLDED keeps the compiler from making a long product of its own, as of (x << 8) - x. */
#if (defined(__thumb__) && !defined(__thumb2__)) || defined(__ARM_ARCH_7M__) || !GNU_C
#define UNFOLDED(word) OPAQUE(word)

static inline uint64_t HALF_PRODUCT(uint32_t a, uint32_t b)
{
    uint32_t a0 = a & 0xffff, a1 = a >> 16, b0 = b & 0xffff, b1 = b >> 16;
    uint32_t least = a0 * b0, first = a1 * b0 + (least >> 16), second = a0 * b1 + (first & 0xffff);
    return UNFOLDED(JOIN_HALVES(a * b, a1 * b1 + (first >> 16) + (second >> 16)));
}
#else
#define UNFOLDED(word) (word)
#define HALF_PRODUCT(a, b) ((uint64_t)(a) * (b))
#endif

static inline uint64_t LOW_PRODUCT(uint64_t a, uint64_t b)
{
    uint32_t across = (uint32_t)(a >> 32) * (uint32_t)b + (uint32_t)a * (uint32_t)(b >> 32);
    uint64_t least = HALF_PRODUCT((uint32_t)a, (uint32_t)b);
    return UNFOLDED(JOIN_HALVES((uint32_t)least, (uint32_t)(least >> 32) + across));
}
#endif

/* Arithmetic across words. Each gives the low word, and the high word or the carry through a
 * pointer that may be NULL. Nothing is compared, because a comparison may become a branch. */
static inline uint64_t FULL_PRODUCT(uint64_t a, uint64_t b, uint64_t *high)
{
#if defined(__SIZEOF_INT128__) && !defined(__wasm__) /* there it would be a library routine */
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    uint64_t low = (uint64_t)product, top = (uint64_t)(product >> 64);
#else
    /* A compiler that knew a half to be 0 or 1 might branch on it in place of multiplying. */
    a = OPAQUE(a), b = OPAQUE(b);
    uint32_t a0 = (uint32_t)a, a1 = (uint32_t)(a >> 32), b0 = (uint32_t)b, b1 = (uint32_t)(b >> 32);
    uint64_t least = HALF_PRODUCT(a0, b0), first = HALF_PRODUCT(a1, b0) + (least >> 32);
    uint64_t second = HALF_PRODUCT(a0, b1) + (uint32_t)first;
    uint64_t low = second << 32 | (uint32_t)least;
    uint64_t top = HALF_PRODUCT(a1, b1) + (first >> 32) + (second >> 32);
#endif
    if (high)
        *high = top;
    return low;
}

static inline uint64_t ADD_CARRY(uint64_t a, uint64_t b, uint64_t carry, uint64_t *out)
{
#if defined(__SIZEOF_INT128__) && defined(__x86_64__)
    unsigned long long sum;
    carry = __builtin_ia32_addcarryx_u64((unsigned char)carry, a, b, &sum);
#else
    /* If it saw how the sum follows from b, a compiler might take the carry of -b for b == 0. */
    uint64_t sum = OPAQUE(a + b + carry);
    carry = ((a & b) | ((a | b) & ~sum)) >> 63;
#endif
    if (out)
        *out = carry;
    return sum;
}

/* The difference may be a mask. */
static inline uint64_t SUB_BORROW(uint64_t a, uint64_t b, uint64_t borrow, uint64_t *out)
{
    uint64_t difference = OPAQUE(ADD_CARRY(a, ~b, borrow ^ 1, &borrow));
    if (out)
        *out = borrow ^ 1;
    return difference;
}

#if GNU_C && defined(__x86_64__)
#ifdef _MSC_VER /* clang's <immintrin.h> then holds only what the command line turns on */
#include <immintrin.h>
#include <smmintrin.h>
#include <wmmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <avx512fintrin.h>
#include <avx512vlintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
#include <avx512vlbwintrin.h>
#include <avx512vldqintrin.h>
#include <avx512ifmaintrin.h>
#include <avx512ifmavlintrin.h>
#include <avx512vbmiintrin.h>
#include <avx512vbmivlintrin.h>
#include <avx512vbmi2intrin.h>
#include <avx512vlvbmi2intrin.h>
#include <avx512vnniintrin.h>
#include <avx512vlvnniintrin.h>
#include <gfniintrin.h>
#include <vaesintrin.h>
#include <vpclmulqdqintrin.h>
#endif

typedef long long unaligned128 __attribute__((vector_size(16), aligned(1), may_alias));
typedef long long unaligned256 __attribute__((vector_size(32), aligned(1), may_alias));
typedef long long unaligned512 __attribute__((vector_size(64), aligned(1), may_alias));
#define LOAD128(from) (*(const unaligned128 *)(from))
#define LOAD256(from) (*(const unaligned256 *)(from))
#define LOAD512(from) (*(const unaligned512 *)(from))
#define STORE128(to, value) (*(unaligned128 *)(to) = (value))
#define STORE256(to, value) (*(unaligned256 *)(to) = (value))
#define STORE512(to, value) (*(unaligned512 *)(to) = (value))

/* The same vector, about which clang now knows nothing. Otherwise it may load an operand under the
 * mask of a secret comparison, and a CPU may skip a load whose mask is empty. clang 14 also encodes
 * a wrong address where it broadcasts a bit matrix from memory into its product. */
#if defined(__clang__) && defined(__OPTIMIZE__)
#define IN_REGISTER(vector) __extension__({ __auto_type held = (vector) + 0; __asm__("" : "+v"(held)); held; })
#else
#define IN_REGISTER(vector) (vector)
#endif
#endif

#endif
