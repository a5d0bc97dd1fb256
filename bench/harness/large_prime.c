/* The product of GF(p) against the Montgomery products of OpenSSL and GMP: independent calls.
 *
 * GMP's fastest way is mpn_mul_n and its undocumented mpn_redc_1, whose result may exceed p.
 */
#include <gmp.h>
#include <openssl/bn.h>
#include <string.h>

#include "timing.h"

mp_limb_t __gmpn_redc_1(mp_ptr, mp_ptr, mp_srcptr, mp_size_t, mp_limb_t);

enum { US, OPENSSL, GMP };
enum { WORDS = (SIZE_ENCODED + 7) / 8, COUNT = 64, PASSES = 32, ROUNDS = 5001 };
enum { A, B, R };
static const char *const SIDES[] = {"ours", "OpenSSL", "GMP"};

static OURS(elem) ours[3][COUNT];
static BIGNUM *openssl[3][COUNT], *prime, *number;
static mp_limb_t gmp[3][COUNT][WORDS], gmp_prime[WORDS], gmp_inverse;
static BN_CTX *context;
static BN_MONT_CTX *montgomery;

static void set_up_peers(void) {
    uint8_t bytes[SIZE_ENCODED];
    OURS(from_uint)(ours[R], 1);
    OURS(neg)(ours[R], ours[R]);
    OURS(to_bytes)(bytes, ours[R]);
    prime = BN_lebin2bn(bytes, SIZE_ENCODED, NULL);
    BN_add_word(prime, 1);
    number = BN_new();
    context = BN_CTX_new();
    montgomery = BN_MONT_CTX_new();
    BN_MONT_CTX_set(montgomery, prime, context);
    for (int i = 0; i < 3 * COUNT; i++) openssl[i / COUNT][i % COUNT] = BN_new();
    BN_bn2lebinpad(prime, (uint8_t *)gmp_prime, sizeof gmp_prime);
    gmp_inverse = 1; /* Newton's iteration for -1 / p */
    for (int i = 0; i < 6; i++) gmp_inverse *= 2 + gmp_prime[0] * gmp_inverse;
}

static void prepare(int step) {
    (void)step;
    for (int i = 0; i < 2 * COUNT; i++) {
        uint8_t bytes[SIZE_ENCODED];
        BIGNUM *x = openssl[i / COUNT][i % COUNT];
        random_fill(bytes, SIZE_ENCODED);
        BN_nnmod(x, BN_lebin2bn(bytes, SIZE_ENCODED, number), prime, context);
        BN_bn2lebinpad(x, bytes, SIZE_ENCODED);
        if (OURS(from_bytes)(&ours[i / COUNT][i % COUNT], bytes) != 0) exit(1);
        BN_to_montgomery(x, x, montgomery, context);
        BN_bn2lebinpad(x, (uint8_t *)gmp[i / COUNT][i % COUNT], sizeof gmp_prime);
    }
}

static inline void gmp_mul(mp_ptr r, mp_srcptr a, mp_srcptr b) {
    mp_limb_t wide[2 * WORDS];
    mpn_mul_n(wide, a, b, WORDS);
    if (__gmpn_redc_1(r, wide, gmp_prime, WORDS, gmp_inverse)) mpn_sub_n(r, r, gmp_prime, WORDS);
}

static void run(int side) {
    for (int pass = 0; pass < PASSES; pass++) {
        if (side == US)
            for (int i = 0; i < COUNT; i++) OURS(mul)(&ours[R][i], &ours[A][i], &ours[B][i]);
        else if (side == GMP)
            for (int i = 0; i < COUNT; i++) gmp_mul(gmp[R][i], gmp[A][i], gmp[B][i]);
        else
            for (int i = 0; i < COUNT; i++)
                BN_mod_mul_montgomery(openssl[R][i], openssl[A][i], openssl[B][i], montgomery, context);
    }
}

static int agrees(int side) {
    for (int i = 0; i < COUNT; i++) {
        uint8_t mine[SIZE_ENCODED], theirs[SIZE_ENCODED];
        if (side == GMP) BN_lebin2bn((uint8_t *)gmp[R][i], sizeof gmp_prime, number);
        else BN_copy(number, openssl[R][i]);
        BN_nnmod(number, number, prime, context);
        BN_from_montgomery(number, number, montgomery, context);
        BN_bn2lebinpad(number, theirs, SIZE_ENCODED);
        OURS(to_bytes)(mine, &ours[R][i]);
        if (memcmp(mine, theirs, SIZE_ENCODED) != 0) return 0;
    }
    return 1;
}

int main(void) {
    set_up_peers();
    start(SIDES, 3);
    struct contest products = {"mul", ROUNDS, 1, PASSES * COUNT, prepare, run, agrees};
    play(&products);
}
