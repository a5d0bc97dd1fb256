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

#if defined(__GNUC__) && defined(__x86_64__)
typedef long long unaligned128 __attribute__((vector_size(16), aligned(1), may_alias));
typedef long long unaligned256 __attribute__((vector_size(32), aligned(1), may_alias));
#define LOAD128(from) (*(const unaligned128 *)(from))
#define LOAD256(from) (*(const unaligned256 *)(from))
#define STORE128(to, value) (*(unaligned128 *)(to) = (value))
#define STORE256(to, value) (*(unaligned256 *)(to) = (value))
#endif

#endif
