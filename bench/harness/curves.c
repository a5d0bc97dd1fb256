/* The fields of elliptic curves against hand-written code. FIELD_<set> chooses the peers.
 *
 * Every side is called through a pointer, so each pays the same for the call. A row with /chain
 * feeds each result to the next call. The other rows make independent calls.
 */
#include <cpuid.h>
#include <string.h>

#include "timing.h"

typedef void binary(void *r, const void *a, const void *b);
typedef void unary(void *r, const void *a);
typedef void any(void); /* what a function is cast through to fit the table below */

struct side {
    const char *name;
    size_t size; /* of an element */
    unary *from_bytes, *to_bytes;
    binary *mul;
    unary *sqr, *inv, *sqrt, *is_square; /* NULL if it has none */
};

static inline void copy(void *r, const void *a) { memcpy(r, a, SIZE_ENCODED); }

#ifdef HAVE_IS_SQUARE
static void our_is_square(void *r, const void *a) { *(int *)r = OURS(is_square)(a); }
#else
#define our_is_square NULL
#endif

#if defined FIELD_p25519
binary bignum_mul_p25519;
unary bignum_sqr_p25519, bignum_inv_p25519, bignum_sqrt_p25519;
#define PEERS \
    {"s2n-bignum", 32, copy, copy, bignum_mul_p25519, bignum_sqr_p25519, bignum_inv_p25519, \
     bignum_sqrt_p25519}
#elif defined FIELD_p256
binary bignum_montmul_p256, ecp_nistz256_mul_mont;
unary bignum_tomont_p256, bignum_demont_p256, bignum_montsqr_p256, bignum_montinv_p256,
    ecp_nistz256_sqr_mont;
#define PEERS \
    {"s2n-bignum", 32, bignum_tomont_p256, bignum_demont_p256, bignum_montmul_p256, \
     bignum_montsqr_p256, bignum_montinv_p256, NULL}, \
    {"nistz256", 32, bignum_tomont_p256, bignum_demont_p256, ecp_nistz256_mul_mont, \
     ecp_nistz256_sqr_mont, NULL, nistz256_sqrt}

/* Neither peer has a square root. This is the shortest known chain for (p + 1) / 4, which is
 * (((2^32 - 1) 2^32 + 1) 2^96 + 1) 2^94, on OpenSSL's products, and then the test of the root. */
static void square_times(uint64_t *r, const uint64_t *a, int count) {
    ecp_nistz256_sqr_mont(r, a);
    while (--count) ecp_nistz256_sqr_mont(r, r);
}

static void nistz256_sqrt(void *r, const void *a) {
    uint64_t moved[4];
    copy(r, a);
    for (int ones = 1; ones < 32; ones *= 2) {
        square_times(moved, r, ones);
        ecp_nistz256_mul_mont(r, r, moved);
    }
    square_times(r, r, 32);
    ecp_nistz256_mul_mont(r, r, a);
    square_times(r, r, 96);
    ecp_nistz256_mul_mont(r, r, a);
    square_times(r, r, 94);
    square_times(moved, r, 1);
    if (memcmp(moved, a, sizeof moved) != 0) memset(r, 0, sizeof moved);
}
#elif defined FIELD_secp256k1
binary bignum_mul_p256k1, libsecp256k1_mul;
unary bignum_sqr_p256k1, libsecp256k1_from_bytes, libsecp256k1_to_bytes, libsecp256k1_sqr,
    libsecp256k1_inv, libsecp256k1_sqrt;
#define PEERS \
    {"s2n-bignum", 32, copy, copy, bignum_mul_p256k1, bignum_sqr_p256k1}, \
    {"libsecp256k1", 40, libsecp256k1_from_bytes, libsecp256k1_to_bytes, libsecp256k1_mul, \
     libsecp256k1_sqr, libsecp256k1_inv, libsecp256k1_sqrt}
#elif defined FIELD_bls12_381
binary blst_fp_mul;
unary blst_fp_from_lendian, blst_lendian_from_fp, blst_fp_sqr, blst_fp_inverse, blst_fp_sqrt;
_Bool blst_fp_is_square(const void *a);
static void blst_is_square(void *r, const void *a) { *(int *)r = blst_fp_is_square(a); }
#define PEERS \
    {"blst", 48, blst_fp_from_lendian, blst_lendian_from_fp, blst_fp_mul, blst_fp_sqr, \
     blst_fp_inverse, blst_fp_sqrt, blst_is_square}
#elif defined FIELD_bls12_381_tower
binary blst_fp12_mul;
unary blst_fp_from_lendian, blst_lendian_from_fp, blst_fp12_sqr, blst_fp12_inverse;

/* blst has the same tower, with its twelve coefficients in the order of our encoding. */
static void each_coefficient(unary *convert, uint8_t *r, const uint8_t *a) {
    for (int at = 0; at < SIZE_ENCODED; at += 48) convert(r + at, a + at);
}
static void blst_read(void *r, const void *a) { each_coefficient(blst_fp_from_lendian, r, a); }
static void blst_write(void *r, const void *a) { each_coefficient(blst_lendian_from_fp, r, a); }
#define PEERS \
    {"blst", SIZE_ENCODED, blst_read, blst_write, blst_fp12_mul, blst_fp12_sqr, blst_fp12_inverse}
#elif defined FIELD_bls12_381_r
binary blst_fr_mul;
unary blst_fr_from_uint64, blst_uint64_from_fr, blst_fr_sqr, blst_fr_inverse;
#define PEERS \
    {"blst", 32, blst_fr_from_uint64, blst_uint64_from_fr, blst_fr_mul, blst_fr_sqr, \
     blst_fr_inverse}
#endif

#define UNARY(name) (unary *)(any *)OURS(name)
#ifdef HAVE_SQRT
#define our_sqrt UNARY(sqrt)
#else
#define our_sqrt NULL
#endif
static const struct side SIDES[] = {
    {"ours", sizeof(OURS(elem)), UNARY(from_bytes), UNARY(to_bytes), (binary *)(any *)OURS(mul),
     UNARY(sqr), UNARY(inv), our_sqrt, our_is_square},
    PEERS,
};

enum { SIDE_COUNT = sizeof SIDES / sizeof *SIDES, LARGEST = SIZE_ELEMENT + 32 };
enum { IS_LONG = SIZE_ELEMENT > 64, FEW = 8 };
enum { COUNT = IS_LONG ? FEW : 32, PASSES = IS_LONG ? 2 : 32, ROUNDS = IS_LONG ? 301 : 1501 };
enum row { MUL, MUL_CHAIN, SQR, SQR_CHAIN, INV, SQRT, IS_SQUARE };

unsigned OPENSSL_ia32cap_P[10]; /* OpenSSL's assembly looks here for BMI2 and ADX */

static enum row row;
static const struct side *playing[SIDE_COUNT];
static struct { _Alignas(64) uint8_t a[COUNT * LARGEST], b[COUNT * LARGEST], r[COUNT * LARGEST]; }
    data[SIDE_COUNT];

static unary *function_of(const struct side *side) {
    if (row == IS_SQUARE) return side->is_square;
    return row == INV ? side->inv : row == SQRT ? side->sqrt : side->sqr;
}

static void random_encoding(uint8_t *bytes, int square) {
    OURS(elem) x;
    enum { COEFFICIENT = SIZE_ENCODED / JOIN(MACRO_PREFIX, DEGREE) };
    memset(bytes, 0, SIZE_ENCODED);
    for (int at = 0; at < SIZE_ENCODED; at += COEFFICIENT) {
        do random_fill(bytes + at, COEFFICIENT);
        while (OURS(from_bytes)(&x, bytes) != 0);
    }
    if (square) OURS(sqr)(&x, &x);
    OURS(to_bytes)(bytes, &x);
}

static void prepare(int step) {
    (void)step;
    for (int i = 0; i < COUNT; i++) {
        _Alignas(8) uint8_t a[SIZE_ENCODED], b[SIZE_ENCODED];
        random_encoding(a, row == SQRT);
        random_encoding(b, 0);
        for (int side = 0; side < side_count; side++) {
            size_t at = i * playing[side]->size;
            playing[side]->from_bytes(data[side].a + at, a);
            playing[side]->from_bytes(data[side].b + at, b);
            playing[side]->from_bytes(data[side].r + at, a);
        }
    }
}

static void run(int side) {
    uint8_t *a = data[side].a, *b = data[side].b, *r = data[side].r;
    size_t size = playing[side]->size, end = COUNT * size;
    binary *mul = playing[side]->mul;
    unary *function = function_of(playing[side]);
    if (row >= INV) {
        for (size_t at = 0; at < FEW * size; at += size) function(r + at, a + at);
        return;
    }
    for (int pass = 0; pass < PASSES; pass++) {
        if (row == MUL)
            for (size_t at = 0; at < end; at += size) mul(r + at, a + at, b + at);
        else if (row == MUL_CHAIN)
            for (size_t at = 0; at < end; at += size) mul(r, r, b + at);
        else if (row == SQR)
            for (size_t at = 0; at < end; at += size) function(r + at, a + at);
        else
            for (size_t at = 0; at < end; at += size) function(r, r);
    }
}

/* The sides may choose different roots, so those are compared by their squares. */
static void result(uint8_t *bytes, int side, int i) {
    _Alignas(8) uint8_t x[LARGEST];
    memcpy(x, data[side].r + i * playing[side]->size, playing[side]->size);
    if (row == SQRT) playing[side]->sqr(x, x);
    if (row == IS_SQUARE) memcpy(bytes, x, sizeof(int));
    else playing[side]->to_bytes(bytes, x);
}

static int agrees(int side) {
    for (int i = 0; i < FEW; i++) {
        _Alignas(8) uint8_t mine[SIZE_ENCODED] = {0}, theirs[SIZE_ENCODED] = {0};
        result(mine, 0, i);
        result(theirs, side, i);
        if (memcmp(mine, theirs, SIZE_ENCODED) != 0) return 0;
    }
    return 1;
}

/* Times one row on the sides that have its function. */
static void race(const char *operation, enum row chosen) {
    static const char *names[SIDE_COUNT];
    int count = 0;
    row = chosen;
    for (int side = 0; side < SIDE_COUNT; side++) {
        if (!function_of(&SIDES[side])) continue;
        playing[count] = &SIDES[side];
        names[count++] = SIDES[side].name;
    }
    start(names, count);
    int calls = row >= INV ? FEW : PASSES * COUNT;
    struct contest contest = {operation, ROUNDS, 1, calls, prepare, run, agrees};
    play(&contest);
}

int main(void) {
    unsigned unused;
    __cpuid_count(7, 0, unused, OPENSSL_ia32cap_P[2], unused, unused);
#ifdef HAVE_MUL
    race("mul", MUL);
    race("mul/chain", MUL_CHAIN);
#endif
#ifdef HAVE_SQR
    race("sqr", SQR);
    race("sqr/chain", SQR_CHAIN);
#endif
#ifdef HAVE_INV
    race("inv", INV);
#endif
#ifdef HAVE_SQRT
    race("sqrt", SQRT);
#endif
#ifdef HAVE_IS_SQUARE
    race("is_square", IS_SQUARE);
#endif
}
