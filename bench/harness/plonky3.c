/* A field against Plonky3's: a chain of products, and arrays that fit the first-level cache.
 *
 * FIELD is the name under which bench/peers/plonky3.rs exports it. WIDTH ends the name of a row.
 */
#include <string.h>

#include "timing.h"

#ifndef WIDTH
#define WIDTH ""
#endif

#define THEIRS(name) JOIN(JOIN(plonky3, FIELD), name)

size_t THEIRS(size)(void);
void THEIRS(from_bytes)(void *r, const uint8_t *in);
void THEIRS(to_bytes)(uint8_t *out, const void *a);
void THEIRS(mul)(void *r, const void *a, const void *b);
void THEIRS(mul_many)(void *r, const void *a, const void *b, size_t count);
void THEIRS(dot)(void *r, const void *a, const void *b, size_t count, size_t way);

enum { US, COUNT = 8192 / SIZE_ELEMENT, PASSES = 16, ROUNDS = 1001, WAYS_OF_DOT = 5 };
static const char *const SIDES[] = {"ours", "Plonky3"};

/* Both sides have their arrays in the same order, at the same place in a page. */
static _Alignas(4096) OURS(elem) arrays[3][COUNT];
static OURS(elem) *const a = arrays[0], *const b = arrays[1], *const r = arrays[2];
static uint8_t *their_a, *their_b, *their_r;
static size_t their_size;

static void random_element(OURS(elem) *ours, uint8_t *theirs) {
    uint8_t bytes[SIZE_ENCODED];
    do random_fill(bytes, sizeof bytes);
    while (OURS(from_bytes)(ours, bytes) != 0);
    THEIRS(from_bytes)(theirs, bytes);
}

static void prepare(int step) {
    (void)step;
    for (int i = 0; i < COUNT; i++) {
        random_element(&a[i], their_a + i * their_size);
        random_element(&b[i], their_b + i * their_size);
        random_element(&r[i], their_r + i * their_size);
    }
}

static int agrees(int side) {
    (void)side;
    for (int i = 0; i < COUNT; i++) {
        uint8_t ours[SIZE_ENCODED], theirs[SIZE_ENCODED];
        OURS(to_bytes)(ours, &r[i]);
        THEIRS(to_bytes)(theirs, their_r + i * their_size);
        if (memcmp(ours, theirs, sizeof ours) != 0) return 0;
    }
    return 1;
}

#ifdef HAVE_MUL
static void run_chain(int side) {
    uint8_t *product = their_r, *factors = their_b;
    size_t size = their_size;
    for (int pass = 0; pass < PASSES; pass++) {
        if (side == US)
            for (int i = 0; i < COUNT; i++) OURS(mul)(r, r, &b[i]);
        else
            for (int i = 0; i < COUNT; i++) THEIRS(mul)(product, product, factors + i * size);
    }
}
#endif

#ifdef HAVE_MUL_MANY
static void run_mul_many(int side) {
    for (int pass = 0; pass < PASSES; pass++) {
        if (side == US) OURS(mul_many)(r, a, b, COUNT);
        else THEIRS(mul_many)(their_r, their_a, their_b, COUNT);
    }
}
#endif

#ifdef HAVE_DOT
static size_t way_of_dot;

static void run_dot(int side) {
    for (int pass = 0; pass < PASSES; pass++) {
        if (side == US) OURS(dot)(r, a, b, COUNT);
        else THEIRS(dot)(their_r, their_a, their_b, COUNT, way_of_dot);
    }
}

/* How many products Plonky3 should sum before it reduces depends on the field and on the CPU. */
static void choose_their_fastest_dot(void) {
    uint64_t least = UINT64_MAX;
    size_t fastest = 0;
    for (int trial = 0; trial < 200 * WAYS_OF_DOT; trial++) {
        way_of_dot = trial % WAYS_OF_DOT;
        uint64_t begin = ticks();
        run_dot(!US);
        uint64_t taken = ticks() - begin;
        if (taken < least) least = taken, fastest = way_of_dot;
    }
    way_of_dot = fastest;
}
#endif

static void play_arrays(const char *operation, void (*run)(int)) {
    play(&(struct contest){operation, ROUNDS, 1, PASSES * COUNT, prepare, run, agrees});
}

int main(void) {
    their_size = THEIRS(size)();
    their_a = aligned_alloc(4096, 3 * COUNT * their_size);
    if (!their_a) return 1;
    their_b = their_a + COUNT * their_size;
    their_r = their_b + COUNT * their_size;
    start(SIDES, 2);
#ifdef HAVE_MUL
    play_arrays("mul/chain", run_chain);
#endif
#ifdef HAVE_MUL_MANY
    play_arrays("mul_many" WIDTH, run_mul_many);
#endif
#ifdef HAVE_DOT
    prepare(0);
    choose_their_fastest_dot();
    play_arrays("dot" WIDTH, run_dot);
#endif
}
