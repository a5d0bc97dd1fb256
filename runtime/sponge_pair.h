/* Two sponges with unrelated work, whose permutations run side by side.
 *
 * The back sponge is given one long job. That advances by a block whenever the front one, which is
 * used as any other, needs a permutation. */
#ifndef FIELDSMITH_SPONGE_PAIR_INCLUDED
#define FIELDSMITH_SPONGE_PAIR_INCLUDED

#include "sponge.h"

typedef struct {
    sponge front, back; /* in this order, so that the front state has the address of the pair */
    void (*permute_both)(void *front, void *back);
    const uint8_t *in;
    uint8_t *out;
    size_t left;
} sponge_pair;

#define sponge_defer PREFIXED(sponge_defer)
#define sponge_start_front PREFIXED(sponge_start_front)
#define sponge_catch_up PREFIXED(sponge_catch_up)

/* The back sponge, which has one way, is to absorb `in`, or if that is NULL to squeeze into `out`. */
INTERNAL void sponge_defer(sponge_pair *p, void (*permute_both)(void *, void *), const uint8_t *in,
                           uint8_t *out, size_t len);

/* Starts the front sponge, any number of times after sponge_defer. */
INTERNAL void sponge_start_front(sponge_pair *p, size_t rate);

/* Does what is left of the job. */
INTERNAL void sponge_catch_up(sponge_pair *p);

#endif
