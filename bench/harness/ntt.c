/* The transform of one column against Plonky3's, for each butterfly.
 *
 * FIELD is the name under which bench/peers/plonky3.rs exports it. WIDTH ends the name of a row.
 */
#include <string.h>

#include "timing.h"

#define THEIRS(name) JOIN(JOIN(plonky3, FIELD), name)

size_t THEIRS(size)(void);
void THEIRS(from_bytes)(void *r, const uint8_t *in);
void THEIRS(to_bytes)(uint8_t *out, const void *a);
uint8_t *THEIRS(column)(size_t count);
uint8_t *THEIRS(ntt)(uint8_t *a, size_t log_size);

enum { US, LONGEST = 18 };
static const char *const SIDES[] = {"ours", "Plonky3"};

static _Alignas(64) OURS(elem) ours[1 << LONGEST];
static uint8_t *theirs;
static unsigned log_size;
static int passes;

/* Each transform starts from the last one's result. */
static void prepare(int step) { (void)step; }

static void run(int side) {
    for (int pass = 0; pass < passes; pass++) {
        if (side != US) theirs = THEIRS(ntt)(theirs, log_size);
        else if (OURS(ntt)(ours, log_size)) exit(1);
    }
}

static int agrees(int side) {
    (void)side;
    for (size_t i = 0, size = THEIRS(size)(); i < (size_t)1 << log_size; i++) {
        uint8_t one[SIZE_ENCODED], other[SIZE_ENCODED];
        OURS(to_bytes)(one, &ours[i]);
        THEIRS(to_bytes)(other, theirs + i * size);
        if (memcmp(one, other, sizeof one) != 0) return 0;
    }
    return 1;
}

static void play_size(const char *operation, unsigned levels, int rounds, int times) {
    log_size = levels, passes = times;
    theirs = THEIRS(column)((size_t)1 << levels);
    for (size_t i = 0; i < (size_t)1 << levels; i++) {
        uint8_t bytes[SIZE_ENCODED];
        do random_fill(bytes, sizeof bytes);
        while (OURS(from_bytes)(&ours[i], bytes) != 0);
        THEIRS(from_bytes)(theirs + i * THEIRS(size)(), bytes);
    }
    int butterflies = (int)levels << (levels - 1);
    play(&(struct contest){operation, rounds, 1, times * butterflies, prepare, run, agrees});
}

int main(void) {
    start(SIDES, 2);
    play_size("ntt/2^12" WIDTH, 12, 201, 4);
    play_size("ntt/2^18" WIDTH, LONGEST, 31, 1);
}
