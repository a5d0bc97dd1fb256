/* Memory access and the optimisation barrier for C kernels. Memory is little-endian on every
 * machine, and may have any alignment. */
#ifndef FIELDSMITH_WORDS_H
#define FIELDSMITH_WORDS_H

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

/* The same word, about which the compiler now knows nothing. */
static inline uint64_t OPAQUE(uint64_t word)
{
#ifdef __GNUC__
    __asm__("" : "+r"(word));
    return word;
#else
    volatile uint64_t hidden = word;
    return hidden;
#endif
}

/* Arithmetic across words. Each gives the low word, and the high word or the carry through a
 * pointer that may be NULL. Nothing is compared, because a comparison may become a branch. */
static inline uint64_t FULL_PRODUCT(uint64_t a, uint64_t b, uint64_t *high)
{
#ifdef __SIZEOF_INT128__
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    uint64_t low = (uint64_t)product, top = (uint64_t)(product >> 64);
#else
    uint32_t a0 = (uint32_t)a, a1 = (uint32_t)(a >> 32), b0 = (uint32_t)b, b1 = (uint32_t)(b >> 32);
    uint64_t least = (uint64_t)a0 * b0, first = (uint64_t)a1 * b0 + (least >> 32);
    uint64_t second = (uint64_t)a0 * b1 + (uint32_t)first;
    uint64_t low = second << 32 | (uint32_t)least;
    uint64_t top = (uint64_t)a1 * b1 + (first >> 32) + (second >> 32);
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
    uint64_t sum = a + b + carry;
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

#if defined(__GNUC__) && defined(__x86_64__)
typedef long long unaligned128 __attribute__((vector_size(16), aligned(1), may_alias));
typedef long long unaligned256 __attribute__((vector_size(32), aligned(1), may_alias));
#define LOAD128(from) (*(const unaligned128 *)(from))
#define LOAD256(from) (*(const unaligned256 *)(from))
#define STORE128(to, value) (*(unaligned128 *)(to) = (value))
#define STORE256(to, value) (*(unaligned256 *)(to) = (value))
#endif

#endif
