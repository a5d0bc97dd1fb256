/* UOV or MAYO against liboqs. Both sides get the same random bytes, and must give the same keys and
 * signatures.
 *
 * PEER is the prefix of the peer's functions, and WIDTH ends the name of a row.
 */
#include <string.h>

#include "timing.h"

#define THEIRS(name) JOIN(PEER, name)
int THEIRS(keypair)(uint8_t *pk, uint8_t *sk);
int THEIRS(signature)(uint8_t *sig, size_t *size, const uint8_t *msg, size_t len, const uint8_t *sk);
int THEIRS(verify)(const uint8_t *sig, size_t size, const uint8_t *msg, size_t len, const uint8_t *pk);
void OQS_randombytes_custom_algorithm(void (*draw)(uint8_t *, size_t));

enum { US, THEM, SIDE_COUNT, ROUNDS = SIZE_SECRET_KEY > 1000000 ? 11 : 51, STEPS = 4, CALLS = 4 };
static const char *const SIDES[] = {"ours", "liboqs"};

/* The peer may load whole vectors beyond the end of a key. */
static struct {
    _Alignas(64) uint8_t pk[SIZE_PUBLIC_KEY + 64];
    _Alignas(64) uint8_t sk[SIZE_SECRET_KEY + 64];
    uint8_t sig[SIZE_SIGNATURE];
} sides[SIDE_COUNT];
static uint8_t draws[64], msg[32];
static int failed;

static void draw(uint8_t *out, size_t len) {
    memcpy(out, draws, len);
}

static int replay(void *ctx, uint8_t *out, size_t len) {
    (void)ctx;
    draw(out, len);
    return 0;
}

static void keypair(int side) {
    uint8_t *pk = sides[side].pk, *sk = sides[side].sk;
    failed |= side == US ? OURS(keypair)(pk, sk, replay, NULL) : THEIRS(keypair)(pk, sk);
}

static void sign(int side) {
    uint8_t *sig = sides[side].sig, *sk = sides[side].sk;
    size_t size = SIZE_SIGNATURE;
    failed |= side == US ? OURS(sign)(sig, msg, sizeof msg, sk, replay, NULL)
                         : THEIRS(signature)(sig, &size, msg, sizeof msg, sk);
}

static void verify(int side) {
    uint8_t *sig = sides[side].sig, *pk = sides[side].pk;
    failed |= side == US ? OURS(verify)(sig, msg, sizeof msg, pk)
                         : THEIRS(verify)(sig, SIZE_SIGNATURE, msg, sizeof msg, pk);
}

static void prepare(int step) {
    (void)step;
    random_fill(draws, sizeof draws);
    random_fill(msg, sizeof msg);
    for (int side = 0; side < SIDE_COUNT; side++) {
        keypair(side);
        sign(side);
    }
}

static int agrees(int side) {
    return !failed && memcmp(&sides[US], &sides[side], sizeof sides[US]) == 0;
}

#ifdef HAVE_KEYPAIR
CONTEST(keypair)
#endif
#ifdef HAVE_SIGN
CONTEST(sign)
#endif
#ifdef HAVE_VERIFY
CONTEST(verify)
#endif

int main(void) {
    OQS_randombytes_custom_algorithm(draw);
    start(SIDES, SIDE_COUNT);
#ifdef HAVE_KEYPAIR
    play(&race_keypair);
#endif
#ifdef HAVE_SIGN
    play(&race_sign);
#endif
#ifdef HAVE_VERIFY
    play(&race_verify);
#endif
}
