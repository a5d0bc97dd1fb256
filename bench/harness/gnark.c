/* Arrays of the scalar field of BLS12-381 against gnark-crypto's, within the first-level cache.
 *
 * WIDTH ends the name of a row.
 */
#include <string.h>

#include "timing.h"

void gnark_from_bytes(void *r, const void *in, size_t count);
void gnark_to_bytes(void *out, const void *a, size_t count);
void gnark_mul_many(void *r, const void *a, const void *b, size_t count, size_t passes);
void gnark_dot(void *r, const void *a, const void *b, size_t count, size_t passes);

enum { US, THEM, COUNT = 256, PASSES = 64, ROUNDS = 501 };
enum { A, B, R, ARRAYS };
static const char *const SIDES[] = {"ours", "gnark-crypto"};

static _Alignas(4096) OURS(elem) ours[ARRAYS][COUNT];
static _Alignas(4096) uint64_t theirs[ARRAYS][COUNT][4];
static uint8_t encodings[2][COUNT][SIZE_ENCODED];

static void prepare(int step) {
    (void)step;
    for (int array = 0; array < ARRAYS; array++) {
        for (int i = 0; i < COUNT; i++) {
            do random_fill(encodings[0][i], SIZE_ENCODED);
            while (OURS(from_bytes)(&ours[array][i], encodings[0][i]) != 0);
        }
        gnark_from_bytes(theirs[array], encodings[0], COUNT);
    }
}

static int agrees(int side) {
    for (int i = 0; i < COUNT; i++) OURS(to_bytes)(encodings[US][i], &ours[R][i]);
    gnark_to_bytes(encodings[side], theirs[R], COUNT);
    return memcmp(encodings[US], encodings[side], sizeof encodings[US]) == 0;
}

#define RACE(name)                                                                          \
    static void run_##name(int side) {                                                      \
        if (side == THEM) gnark_##name(theirs[R], theirs[A], theirs[B], COUNT, PASSES);     \
        else for (int i = 0; i < PASSES; i++) OURS(name)(ours[R], ours[A], ours[B], COUNT); \
    }                                                                                       \
    static const struct contest name = {                                                    \
        #name WIDTH, ROUNDS, 1, PASSES * COUNT, prepare, run_##name, agrees};

#ifdef HAVE_MUL_MANY
RACE(mul_many)
#endif
#ifdef HAVE_DOT
RACE(dot)
#endif

int main(void) {
    start(SIDES, 2);
#ifdef HAVE_MUL_MANY
    play(&mul_many);
#endif
#ifdef HAVE_DOT
    play(&dot);
#endif
}
