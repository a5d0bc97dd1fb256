/* Any set against another build of itself, whose prefix is "earlier": that of an earlier commit, or
 * one with only the older targets. PEER is its name.
 *
 * Both get the same inputs and the same random bytes, so they make the same attempts, and their
 * results must be equal. Each operation is repeated until a run is long enough to time. */
#include <string.h>

#include "timing.h"

enum { BATCH = 512, INDEPENDENT = 64, LEAST_ROUNDS = 7, MOST_ROUNDS = 4001 };
static const double LEAST_TICKS = 5e4, TICKS_IN_ALL = 1.5e9;
static const char *const SIDES[] = {"ours", PEER};

static int repeats;
#define REPEAT(call) \
    for (int n = 0; n < repeats; n++) call;

/* FNV-1a. */
static uint64_t digest_of(const uint8_t *bytes, size_t len, uint64_t digest) {
    for (size_t i = 0; i < len; i++) digest = (digest ^ bytes[i]) * 0x100000001b3u;
    return digest;
}

#ifdef SIZE_ENCODED
#ifdef HAVE_ROOTS
enum { ELEMENTS = 1025 }; /* the most coefficients that a spec allows */
#else
enum { ELEMENTS = BATCH };
#endif
static uint8_t encoded[2][ELEMENTS][SIZE_ENCODED], digits[3][1024];

/* Halving every byte soon makes any string a canonical encoding. */
static void random_encoding(uint8_t *bytes) {
    OURS(elem) element;
    random_fill(bytes, SIZE_ENCODED);
    while (OURS(from_bytes)(&element, bytes) != 0)
        for (int i = 0; i < SIZE_ENCODED; i++) bytes[i] /= 2;
}

static void set_up(void) {
    for (int i = 0; i < 2 * ELEMENTS; i++) random_encoding(encoded[i % 2][i / 2]);
    for (size_t at = 0; at + SIZE_ENCODED <= sizeof digits[0]; at += SIZE_ENCODED) {
        random_encoding(digits[0] + at);
        random_encoding(digits[1] + at);
    }
}

/* The time of root finding depends on the polynomial; that of the rest depends on nothing. */
static void vary(void) {
#ifdef HAVE_ROOTS
    random_encoding(encoded[0][0]);
#endif
}

#else
#ifdef SIZE_CIPHERTEXT
enum { GIVEN = BATCH * SIZE_CIPHERTEXT, MADE = BATCH * SIZE_SHARED_SECRET + SIZE_CIPHERTEXT };
#else
enum { GIVEN = SIZE_SIGNATURE, MADE = SIZE_SIGNATURE };
static uint8_t message[32], signed_message[32];
#endif
static uint8_t pk[SIZE_PUBLIC_KEY], sk[SIZE_SECRET_KEY], given[GIVEN];
static uint8_t new_pk[SIZE_PUBLIC_KEY], new_sk[SIZE_SECRET_KEY], made[MADE];

static int draw(void *ctx, uint8_t *out, size_t len) {
    (void)ctx;
    random_fill(out, len);
    return 0;
}

static void check(int status) {
    if (status != 0) {
        fprintf(stderr, "a call gave the error %d\n", status);
        exit(1);
    }
}

static void set_up(void) {
    check(OURS(keypair)(pk, sk, draw, NULL));
#ifdef SIZE_CIPHERTEXT
    for (int i = 0; i < BATCH; i++)
        check(OURS(enc)(given + i * SIZE_CIPHERTEXT, made, pk, draw, NULL));
#else
    check(OURS(sign)(given, signed_message, sizeof signed_message, sk, draw, NULL));
#endif
}

static void vary(void) {
#ifdef SIZE_SIGNATURE
    random_fill(message, sizeof message);
#endif
}
#endif

#define SIDE(name) OURS(name)
#include "earlier_side.h"
#undef SIDE
#define SIDE(name) earlier_##name
#include "earlier_side.h"

static void (*runs[2])(void);
static uint64_t seed;

static void prepare(int step) {
    (void)step;
    random_seed(++seed);
    vary();
#ifdef HAVE_ROOTS
    OURS(load)();
    earlier_load();
#endif
}

static void run(int side) {
    random_seed(seed);
    runs[side]();
}

/* The sides share their buffers, so the results are compared here, before the timing. */
static void compare(const char *operation, void (*ours)(void), void (*earlier)(void), int each) {
    struct contest contest = {operation, 0, 1, 0, prepare, run, NULL};
    runs[0] = ours, runs[1] = earlier;
    prepare(0);
    repeats = 1;
    time_run(&contest, 0);
    double ticks;
    while ((ticks = time_run(&contest, 0)) < LEAST_TICKS) repeats *= 2;
    uint64_t digest = OURS(digest)();
    run(1);
    if (earlier_digest() != digest) {
        fprintf(stderr, "%s: our result differs from the earlier one\n", operation);
        exit(1);
    }
    double rounds = TICKS_IN_ALL / (2 * ticks);
    if (rounds < LEAST_ROUNDS) rounds = LEAST_ROUNDS;
    contest.rounds = rounds > MOST_ROUNDS ? MOST_ROUNDS : (int)rounds;
    contest.calls = repeats * each;
    play(&contest);
}

#define COMPARE(name, each) compare(#name, OURS(run_##name), earlier_run_##name, each)

int main(void) {
    start(SIDES, 2);
    set_up();
    OURS(load)();
    earlier_load();
#ifdef HAVE_MUL
    COMPARE(mul, 1);
#endif
#ifdef HAVE_SQR
    COMPARE(sqr, 1);
#endif
#ifdef HAVE_INV
    COMPARE(inv, 1);
#endif
#ifdef HAVE_MUL_MANY
    COMPARE(mul_many, BATCH);
#endif
#ifdef HAVE_DOT
    COMPARE(dot, BATCH);
#endif
#ifdef HAVE_GAMMA
    COMPARE(gamma, 1);
#endif
#ifdef HAVE_ROOTS
    COMPARE(roots, 1);
#endif
#ifdef HAVE_SOLVE
    COMPARE(solve, 1);
#endif
#ifdef HAVE_MATRIX_VECTOR
    COMPARE(matrix_vector, 1);
#endif
#ifdef HAVE_KEYPAIR
    COMPARE(keypair, 1);
#endif
#ifdef HAVE_ENC
    COMPARE(enc, 1);
#endif
#ifdef HAVE_DEC
    COMPARE(dec, 1);
#endif
#ifdef HAVE_DEC_MANY
    COMPARE(dec_many, BATCH);
#endif
#ifdef HAVE_SIGN
    COMPARE(sign, 1);
#endif
#ifdef HAVE_VERIFY
    COMPARE(verify, 1);
#endif
}
