/* HQC against lib-q-hqc. The two have different versions, so each side gets its own keys and must
 * only agree with itself.
 *
 * WIDTH ends the name of a row.
 */
#include <string.h>

#include "timing.h"

#define THEIRS(name) JOIN(peer, OURS(name))
int THEIRS(keypair)(uint8_t *pk, uint8_t *sk, const uint8_t *seed);
int THEIRS(enc)(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *msg, const uint8_t *salt);
int THEIRS(dec)(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);

enum { US, THEM, SIDE_COUNT, ROUNDS = 101, STEPS = 4, CALLS = 4 };
static const char *const SIDES[] = {"ours", "lib-q-hqc"};

static struct {
    uint8_t pk[SIZE_PUBLIC_KEY], expanded[SIZE_EXPANDED_KEY], ct[SIZE_CIPHERTEXT];
    uint8_t sent[SIZE_SHARED_SECRET], received[SIZE_SHARED_SECRET];
} sides[SIDE_COUNT];
static uint8_t sk[SIZE_SECRET_KEY], draws[48];
static int failed;

static int replay(void *ctx, uint8_t *out, size_t len) {
    (void)ctx;
    memcpy(out, draws, len);
    return 0;
}

static void keypair(int side) {
    failed |= side == US ? OURS(keypair)(sides[US].pk, sk, replay, NULL)
                         : THEIRS(keypair)(sides[THEM].pk, sides[THEM].expanded, draws);
}

static void enc(int side) {
    uint8_t *ct = sides[side].ct, *ss = sides[side].sent, *pk = sides[side].pk;
    failed |= side == US ? OURS(enc)(ct, ss, pk, replay, NULL) : THEIRS(enc)(ct, ss, pk, draws, draws);
}

static void dec_expanded(int side) {
    failed |= (side == US ? OURS(dec_expanded) : THEIRS(dec))(sides[side].received, sides[side].ct,
                                                              sides[side].expanded);
}

static void prepare(int step) {
    (void)step;
    random_fill(draws, sizeof draws);
    for (int side = 0; side < SIDE_COUNT; side++) {
        keypair(side);
        enc(side);
    }
    failed |= OURS(expand_key)(sides[US].expanded, sk);
}

static int agrees(int last_side) {
    for (int side = 0; side <= last_side; side++) {
        dec_expanded(side);
        failed |= memcmp(sides[side].sent, sides[side].received, SIZE_SHARED_SECRET);
    }
    return !failed;
}

#ifdef HAVE_KEYPAIR
CONTEST(keypair)
#endif
#ifdef HAVE_ENC
CONTEST(enc)
#endif
#ifdef HAVE_DEC_EXPANDED
CONTEST(dec_expanded)
#endif

int main(void) {
    start(SIDES, SIDE_COUNT);
#ifdef HAVE_KEYPAIR
    play(&race_keypair);
#endif
#ifdef HAVE_ENC
    play(&race_enc);
#endif
#ifdef HAVE_DEC_EXPANDED
    play(&race_dec_expanded);
#endif
}
