/* Classic McEliece against PQClean, libmceliece and pq-mceliece. All must give the same bytes.
 *
 * Every side draws its randomness by copying from one pool, filled before the clock starts.
 * The key and ciphertexts for enc and dec come from libmceliece, so each of our operations can be
 * timed without the others.
 */
#include <string.h>

#include "timing.h"

enum { US, PQ, LIB, CRATE, SIDE_COUNT };
static const char *const SIDES[] = {"ours", "PQClean", "libmceliece", "pq-mceliece"};

enum { FEW = 32, BATCH = 512, POOL_BYTES = 1 << 16, POOL_STRIDE = 1024 };

static uint8_t pool[POOL_BYTES];
static size_t pool_position;

static void draw(uint8_t *out, size_t len) {
    if (pool_position + len > POOL_BYTES) pool_position = 0;
    memcpy(out, pool + pool_position, len);
    pool_position += len;
}

static inline int our_rng(void *context, uint8_t *out, size_t len) {
    (void)context;
    draw(out, len);
    return 0;
}

/* The names under which PQClean and libmceliece look for randomness. */
int PQCLEAN_randombytes(uint8_t *out, size_t len) {
    draw(out, len);
    return 0;
}

void randombytes_internal_void_voidstar_longlong(void *out, long long len) {
    draw(out, (size_t)len);
}

/* mceliece.h has macros with the names of our functions, which would turn our calls into its own.
 * So it stays out, and the three functions that we need are declared here. */
void JOIN(LIBMCELIECE, keypair)(uint8_t *pk, uint8_t *sk);
int JOIN(LIBMCELIECE, enc)(uint8_t *ct, uint8_t *ss, const uint8_t *pk);
int JOIN(LIBMCELIECE, dec)(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);

/* From peers/pq_mceliece.rs. */
typedef struct keys keys;
keys *crate_read_keys(const uint8_t *pk, size_t pk_len, const uint8_t *sk, size_t sk_len);
void crate_write_keys(uint8_t *pk, uint8_t *sk, keys *pair);
keys *crate_keypair(void (*rng)(uint8_t *, size_t));
void crate_enc(uint8_t *ct, uint8_t *ss, const keys *pair, void (*rng)(uint8_t *, size_t));
void crate_dec(uint8_t *ss, const uint8_t *ct, size_t len, size_t count, const keys *pair);
static keys *input_keys, *output_keys;

#include <api.h> /* PQClean's */

_Static_assert(SIZE_PUBLIC_KEY == JOIN(PQCLEAN, CRYPTO_PUBLICKEYBYTES) &&
                   SIZE_SECRET_KEY == JOIN(PQCLEAN, CRYPTO_SECRETKEYBYTES) &&
                   SIZE_CIPHERTEXT == JOIN(PQCLEAN, CRYPTO_CIPHERTEXTBYTES) &&
                   SIZE_SHARED_SECRET == JOIN(PQCLEAN, CRYPTO_BYTES),
               "the library is for another set");

static struct buffers {
    _Alignas(64) uint8_t pk[SIZE_PUBLIC_KEY];
    _Alignas(64) uint8_t sk[SIZE_SECRET_KEY];
    _Alignas(64) uint8_t ct[BATCH][SIZE_CIPHERTEXT];
    _Alignas(64) uint8_t ss[BATCH][SIZE_SHARED_SECRET];
    int status;
} input, output[SIDE_COUNT];

#define SAME(field) (memcmp(output[side].field, output[US].field, sizeof input.field) == 0)

static int same_keys(int side) {
    if (side == CRATE) crate_write_keys(output[side].pk, output[side].sk, output_keys);
    return output[US].status == 0 && SAME(pk) && SAME(sk);
}

static int same_secrets(int side) {
    return output[US].status == 0 && SAME(ct) && SAME(ss);
}

static void refill_pool(int step) {
    (void)step;
    random_fill(pool, POOL_BYTES);
    pool_position = 0;
}

/* Every round has the same seeds, and so the same retries. */
static void fix_seed(int step) {
    random_seed((uint64_t)step);
    refill_pool(step);
}

/* The secrets are cleared so that a side which writes nothing cannot pass on earlier results. */
static void new_ciphertexts(int count) {
    refill_pool(0);
    for (int i = 0; i < count; i++) JOIN(LIBMCELIECE, enc)(input.ct[i], input.ss[i], input.pk);
    for (int i = 7; i < count; i += 8) input.ct[i][0] ^= 1; /* some are to be rejected */
    for (int side = 0; side < SIDE_COUNT; side++) memset(output[side].ss, 0, sizeof input.ss);
}

static void few_ciphertexts(int step) {
    (void)step;
    new_ciphertexts(FEW);
}

static void batch_of_ciphertexts(int step) {
    (void)step;
    new_ciphertexts(BATCH);
}

static void peer_dec(int side, int count) {
    struct buffers *out = &output[side];
    for (int i = 0; i < count; i++) {
        if (side == PQ) JOIN(PQCLEAN, crypto_kem_dec)(out->ss[i], input.ct[i], input.sk);
        else if (side == LIB) JOIN(LIBMCELIECE, dec)(out->ss[i], input.ct[i], input.sk);
        else crate_dec(out->ss[i], input.ct[i], SIZE_CIPHERTEXT, 1, input_keys);
    }
}

#ifdef HAVE_KEYPAIR
static void run_keypair(int side) {
    struct buffers *out = &output[side];
    pool_position = 0;
    if (side == US) out->status |= OURS(keypair)(out->pk, out->sk, our_rng, NULL);
    else if (side == PQ) JOIN(PQCLEAN, crypto_kem_keypair)(out->pk, out->sk);
    else if (side == LIB) JOIN(LIBMCELIECE, keypair)(out->pk, out->sk);
    else output_keys = crate_keypair(draw);
}
#endif

#ifdef HAVE_ENC
static void run_enc(int side) {
    struct buffers *out = &output[side];
    for (int i = 0; i < FEW; i++) {
        pool_position = (size_t)i * POOL_STRIDE;
        if (side == US) out->status |= OURS(enc)(out->ct[i], out->ss[i], input.pk, our_rng, NULL);
        else if (side == PQ) JOIN(PQCLEAN, crypto_kem_enc)(out->ct[i], out->ss[i], input.pk);
        else if (side == LIB) JOIN(LIBMCELIECE, enc)(out->ct[i], out->ss[i], input.pk);
        else crate_enc(out->ct[i], out->ss[i], input_keys, draw);
    }
}
#endif

#ifdef HAVE_DEC
static void run_dec(int side) {
    struct buffers *out = &output[side];
    if (side != US) peer_dec(side, FEW);
    else for (int i = 0; i < FEW; i++) out->status |= OURS(dec)(out->ss[i], input.ct[i], input.sk);
}
#endif

#ifdef HAVE_DEC_MANY
static void run_dec_many(int side) {
    struct buffers *out = &output[side];
    if (side == CRATE) crate_dec(*out->ss, *input.ct, SIZE_CIPHERTEXT, BATCH, input_keys);
    else if (side != US) peer_dec(side, BATCH);
    else out->status |= OURS(dec_many)((uint8_t *)out->ss, (uint8_t *)input.ct, BATCH, input.sk);
}
#endif

int main(void) {
    start(SIDES, SIDE_COUNT);
    fix_seed(0);
    JOIN(LIBMCELIECE, keypair)(input.pk, input.sk);
    input_keys = crate_read_keys(input.pk, SIZE_PUBLIC_KEY, input.sk, SIZE_SECRET_KEY);

#ifdef HAVE_KEYPAIR
    play(&(struct contest){"keypair", KEY_ROUNDS, KEY_SEEDS, 1, fix_seed, run_keypair, same_keys});
#endif
#ifdef HAVE_ENC
    play(&(struct contest){"enc", 61, 1, FEW, refill_pool, run_enc, same_secrets});
#endif
#ifdef HAVE_DEC
    play(&(struct contest){"dec", 61, 1, FEW, few_ciphertexts, run_dec, same_secrets});
#endif
#ifdef HAVE_DEC_MANY
    play(&(struct contest){"dec_many", 15, 1, BATCH, batch_of_ciphertexts, run_dec_many,
                           same_secrets});
#endif
    return 0;
}
