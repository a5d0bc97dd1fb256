/* The sponge of FIPS 202 around a generated permutation: absorbing, padding and squeezing.
 * With ways > 1 it runs that many messages of one length side by side. */
#ifndef FIELDSMITH_SPONGE_INCLUDED
#define FIELDSMITH_SPONGE_INCLUDED

#include "runtime.h"

enum { SHAKE128_RATE = 168, SHAKE256_RATE = 136, SHAKE_SUFFIX = 0x1f, SHA3_SUFFIX = 0x06 };

typedef struct {
    _Alignas(32) uint8_t state[200 * WIDEST_WORDS];
    void (*permute)(void *state);
    size_t rate, ways, at;
} sponge;

#define sponge_start PREFIXED(sponge_start)
#define sponge_absorb PREFIXED(sponge_absorb)
#define sponge_pad PREFIXED(sponge_pad)
#define sponge_squeeze PREFIXED(sponge_squeeze)

INTERNAL void sponge_start(sponge *s, void (*permute)(void *state), size_t rate, size_t ways);

/* Message i is at in + i * stride; output i goes to out + i * stride. The caller wipes `s`. */
INTERNAL void sponge_absorb(sponge *s, const uint8_t *in, size_t len, size_t stride);
INTERNAL void sponge_pad(sponge *s, uint8_t suffix);
INTERNAL void sponge_squeeze(sponge *s, uint8_t *out, size_t len, size_t stride);

#endif
