/* One side of earlier.c, which includes this file once for each library, with SIDE(name) as the
 * way to name that library's functions. An operation has a function that runs it `repeats` times. */

#ifdef SIZE_ENCODED
static _Alignas(4096) SIDE(elem) SIDE(a)[ELEMENTS], SIDE(b)[ELEMENTS], SIDE(r)[ELEMENTS];
static int SIDE(results); /* how many elements of r the last run wrote */

static void SIDE(load)(void) {
    for (int i = 0; i < ELEMENTS; i++) {
        SIDE(from_bytes)(&SIDE(a)[i], encoded[0][i]);
        SIDE(from_bytes)(&SIDE(b)[i], encoded[1][i]);
    }
}

static uint64_t SIDE(digest)(void) {
    uint64_t digest = digest_of(digits[2], sizeof digits[2], 0);
    for (int i = 0; i < SIDE(results); i++) {
        uint8_t bytes[SIZE_ENCODED];
        SIDE(to_bytes)(bytes, &SIDE(r)[i]);
        digest = digest_of(bytes, sizeof bytes, digest);
    }
    return digest;
}

#define EACH_ELEMENT(call)                                            \
    SIDE(results) = repeats < INDEPENDENT ? repeats : INDEPENDENT;    \
    for (int n = 0, i = 0; n < repeats; n++, i = n % INDEPENDENT) call;

static void SIDE(run_mul)(void) { EACH_ELEMENT(SIDE(mul)(SIDE(r) + i, SIDE(a) + i, SIDE(b) + i)) }
static void SIDE(run_sqr)(void) { EACH_ELEMENT(SIDE(sqr)(SIDE(r) + i, SIDE(a) + i)) }
static void SIDE(run_inv)(void) { EACH_ELEMENT(SIDE(inv)(SIDE(r) + i, SIDE(a) + i)) }

static void SIDE(run_mul_many)(void) {
    SIDE(results) = BATCH;
    REPEAT(SIDE(mul_many)(SIDE(r), SIDE(a), SIDE(b), BATCH))
}

#ifdef HAVE_DOT
static void SIDE(run_dot)(void) {
    SIDE(results) = 1;
    REPEAT(SIDE(dot)(SIDE(r), SIDE(a), SIDE(b), BATCH))
}
#endif
#ifdef HAVE_GAMMA
/* The highest power that is a single map. Its matrix is dense. */
static void SIDE(run_gamma)(void) {
    EACH_ELEMENT(SIDE(gamma)(SIDE(r) + i, SIDE(a) + i, JOIN(MACRO_PREFIX, GAMMA_MAX)))
}
#endif
#ifdef HAVE_ROOTS
static void SIDE(run_roots)(void) { REPEAT(SIDE(results) = SIDE(roots)(SIDE(r), SIDE(a))) }
#endif
#ifdef HAVE_SOLVE
static void SIDE(run_solve)(void) { REPEAT(SIDE(solve)(digits[2], digits[0], digits[1])) }
#endif
#ifdef HAVE_MATRIX_VECTOR
static void SIDE(run_matrix_vector)(void) {
    REPEAT(SIDE(matrix_vector)(digits[2], digits[0], digits[1]))
}
#endif

#else
static void SIDE(load)(void) {}

static uint64_t SIDE(digest)(void) {
    return digest_of(made, sizeof made, digest_of(new_sk, sizeof new_sk, 0));
}

static void SIDE(run_keypair)(void) { REPEAT(check(SIDE(keypair)(new_pk, new_sk, draw, NULL))) }

#ifdef SIZE_CIPHERTEXT
static void SIDE(run_enc)(void) {
    REPEAT(check(SIDE(enc)(made, made + SIZE_CIPHERTEXT, pk, draw, NULL)))
}
static void SIDE(run_dec)(void) { REPEAT(check(SIDE(dec)(made, given, sk))) }
#ifdef HAVE_DEC_MANY
static void SIDE(run_dec_many)(void) { REPEAT(check(SIDE(dec_many)(made, given, BATCH, sk))) }
#endif
#else
static void SIDE(run_sign)(void) {
    REPEAT(check(SIDE(sign)(made, message, sizeof message, sk, draw, NULL)))
}
static void SIDE(run_verify)(void) { REPEAT(check(SIDE(verify)(given, signed_message, 32, pk))) }
#endif
#endif
