/* a^(2^(2^k)) in GF(2^n) for each k of LEVELS, against option 2 of Maximov's section 4.2: each
 * byte of the input picks one of 256 rows, and the rows are added. That is not constant-time.
 *
 * The rows come from squarings alone, so agreement checks our gamma.
 */
#include <string.h>

#include "timing.h"

enum { US, COUNT = 256, ROUNDS = 501 };
enum { WIDTH = SIZE_ENCODED <= 16 ? 16 : 32, WORDS = (SIZE_ENCODED + WIDTH - 1) / WIDTH };
static const char *const SIDES[] = {"ours", "tables"};

typedef uint8_t word __attribute__((vector_size(WIDTH)));
typedef union {
    word words[WORDS];
    uint8_t bytes[WORDS * WIDTH];
} row;

static _Alignas(64) row tables[SIZE_ENCODED][256], their_a[COUNT], their_r[COUNT];
static OURS(elem) a[COUNT], r[COUNT];
static int level;

static void add(row *sum, const row *term) {
#pragma GCC unroll 8
    for (int i = 0; i < WORDS; i++) sum->words[i] ^= term->words[i];
}

static void fill_tables(void) {
    memset(tables, 0, sizeof tables);
    for (int bit = 0; bit < DEGREE; bit++) {
        row image = {0};
        OURS(elem) x;
        image.bytes[bit / 8] = 1 << bit % 8;
        require(OURS(from_bytes)(&x, image.bytes) == 0, "from_bytes");
        for (int i = 0; i < 1 << level; i++) OURS(sqr)(&x, &x);
        OURS(to_bytes)(image.bytes, &x);
        for (int byte = 0; byte < 256; byte++)
            if (byte >> bit % 8 & 1) add(&tables[bit / 8][byte], &image);
    }
}

__attribute__((noinline)) static void look_up(row *out, const row *in) {
    row sum = {0};
#pragma GCC unroll 64
    for (int i = 0; i < SIZE_ENCODED; i++) add(&sum, &tables[i][in->bytes[i]]);
    *out = sum;
}

static void prepare(int step) {
    (void)step;
    for (int i = 0; i < COUNT; i++) {
        random_fill(their_a[i].bytes, SIZE_ENCODED);
        their_a[i].bytes[SIZE_ENCODED - 1] &= 0xff >> (8 * SIZE_ENCODED - DEGREE);
        require(OURS(from_bytes)(&a[i], their_a[i].bytes) == 0, "from_bytes");
    }
}

static void run(int side) {
    for (int i = 0; i < COUNT; i++) {
        if (side == US) OURS(gamma)(&r[i], &a[i], level);
        else look_up(&their_r[i], &their_a[i]);
    }
}

static int agrees(int side) {
    (void)side;
    for (int i = 0; i < COUNT; i++) {
        uint8_t bytes[SIZE_ENCODED];
        OURS(to_bytes)(bytes, &r[i]);
        if (memcmp(bytes, their_r[i].bytes, sizeof bytes) != 0) return 0;
    }
    return 1;
}

int main(void) {
    static const int levels[] = {LEVELS};
    start(SIDES, 2);
    for (size_t i = 0; i < sizeof levels / sizeof levels[0]; i++) {
        char name[16];
        level = levels[i];
        snprintf(name, sizeof name, "gamma/%d", level);
        fill_tables();
        play(&(struct contest){name, ROUNDS, 1, COUNT, prepare, run, agrees});
    }
}
