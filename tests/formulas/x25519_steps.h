/* The steps of the X25519 example for steps.h, on a library with the prefix s. */
#define curve25519_elem s_elem
#define curve25519_from_bytes s_from_bytes
#define curve25519_to_bytes s_to_bytes
#define curve25519_from_uint s_from_uint
#define curve25519_select s_select
#define curve25519_mul s_mul
#define curve25519_inv s_inv
#define curve25519_ladder_step s_ladder_step
#include "../../examples/x25519/x25519.c"

static int exchange(void)
{
    uint8_t *scalar = place(32, 1), *out = place(32, 1), point[32] = {9};
    rng(&seed, scalar, 32);
    x25519(out, scalar, point);
    REQUIRE(HOLDS_SECRET(out, 32));
    record(out, 32);
    return 0;
}

/* Enough instances for a whole block of lanes, and for every piece of a last one. */
static int many_steps(void)
{
    enum { COUNT = 15 };
    s_elem *values = place(VALUES * COUNT * sizeof *values, _Alignof(s_elem));
    uint8_t bytes[32];
    for (int i = 0; i < VALUES * COUNT; i++) {
        uint64_t word;
        rng(&seed, (uint8_t *)&word, sizeof word);
        s_from_uint(&values[i], word);
    }
    s_ladder_step_many(values, values, COUNT);
    s_ladder_step_many(values, values, COUNT);
    s_to_bytes(bytes, &values[4 * COUNT - 1]);
    REQUIRE(HOLDS_SECRET(bytes, 32));
    record(bytes, 32);
    return 0;
}

static int (*const steps[])(void) = {exchange, many_steps};
static void place_buffers(void) {}
static void finish(void) {}
