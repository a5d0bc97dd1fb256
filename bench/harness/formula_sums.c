/* A product of 2 by 2 matrices as one formula, for each instance.
 *
 * `sums` is set against the 8 calls of mul alone, whose results are added outside the timing.
 * `sums_many` is set against a call of `sums` for each of 64 instances.
 */
#include "timing.h"

enum { US, CALLS };
enum { COUNT = 64, INPUTS = 8, OUTPUTS = 4, PASSES = 8, ROUNDS = 3001 };
typedef OURS(elem) elem;

/* The inputs that each product takes. Products 2 j and 2 j + 1 make output j. */
static const int FACTORS[2 * OUTPUTS][2] = {{0, 4}, {1, 6}, {0, 5}, {1, 7},
                                            {2, 4}, {3, 6}, {2, 5}, {3, 7}};
static _Alignas(64) elem instances[COUNT][INPUTS], results[COUNT][OUTPUTS];
static _Alignas(64) elem rows[INPUTS][COUNT], row_results[OUTPUTS][COUNT];
static _Alignas(64) elem products[COUNT][2 * OUTPUTS];

static void prepare(int step) {
    elem value, factor;
    uint64_t word;
    (void)step;
    random_fill((uint8_t *)&word, sizeof word);
    OURS(from_uint)(&factor, word);
    OURS(inv)(&factor, &factor);
    value = factor;
    for (int i = 0; i < COUNT * INPUTS; i++) {
        OURS(mul)(&value, &value, &factor);
        instances[i / INPUTS][i % INPUTS] = rows[i % INPUTS][i / INPUTS] = value;
    }
}

static void one_at_a_time(void) {
    for (int i = 0; i < COUNT; i++) OURS(sums)(results[i], instances[i]);
}

static void products_alone(void) {
    for (int i = 0; i < COUNT; i++) {
        const elem *in = instances[i];
#pragma GCC unroll 8
        for (int j = 0; j < 2 * OUTPUTS; j++)
            OURS(mul)(&products[i][j], &in[FACTORS[j][0]], &in[FACTORS[j][1]]);
    }
}

static void run_one(int side) {
    for (int pass = 0; pass < PASSES; pass++) (side == US ? one_at_a_time : products_alone)();
}

static void run_many(int side) {
    for (int pass = 0; pass < PASSES; pass++) {
        if (side == US) OURS(sums_many)(row_results[0], rows[0], COUNT);
        else one_at_a_time();
    }
}

static int one_agrees(int side) {
    (void)side;
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < OUTPUTS; j++) {
            elem sum;
            OURS(add)(&sum, &products[i][2 * j], &products[i][2 * j + 1]);
            if (!OURS(equal)(&sum, &results[i][j])) return 0;
        }
    return 1;
}

static int many_agree(int side) {
    (void)side;
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < OUTPUTS; j++)
            if (!OURS(equal)(&row_results[j][i], &results[i][j])) return 0;
    return 1;
}

int main(void) {
    static const char *const sides[] = {"ours", "our calls"};
    start(sides, 2);
#ifdef HAVE_SUMS
    struct contest one = {"sums", ROUNDS, 1, PASSES * COUNT, prepare, run_one, one_agrees};
    play(&one);
#endif
#ifdef HAVE_SUMS_MANY
    struct contest many = {"sums_many", ROUNDS, 1, PASSES * COUNT, prepare, run_many, many_agree};
    play(&many);
#endif
}
