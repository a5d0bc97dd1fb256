/* Several signature sets against each other. RIVALS lists the others, as RIVAL(label, prefix), and
 * WAY ends the name of each operation. Every signature that is timed is also verified.
 */
#include "timing.h"

typedef int rng_function(void *, uint8_t *, size_t);
typedef int keypair_function(uint8_t *, uint8_t *, rng_function *, void *);
typedef int sign_function(uint8_t *, const uint8_t *, size_t, const uint8_t *, rng_function *, void *);
typedef int verify_function(const uint8_t *, const uint8_t *, size_t, const uint8_t *);

enum { MESSAGES = 32, KEY_BYTES = 1 << 20, SIGNATURE_BYTES = 256 };
#define ALL_SETS RIVAL("ours", PREFIX) RIVALS

#define RIVAL(label, prefix)                \
    keypair_function JOIN(prefix, keypair); \
    sign_function JOIN(prefix, sign);       \
    verify_function JOIN(prefix, verify);
RIVALS
#undef RIVAL

#define RIVAL(label, prefix) {JOIN(prefix, keypair), JOIN(prefix, sign), JOIN(prefix, verify)},
static const struct {
    keypair_function *keypair;
    sign_function *sign;
    verify_function *verify;
} SETS[] = {ALL_SETS};
#undef RIVAL

#define RIVAL(label, prefix) label,
static const char *const SIDES[] = {ALL_SETS};
enum { COUNT = sizeof SIDES / sizeof SIDES[0] };

static uint8_t pk[COUNT][KEY_BYTES], sk[COUNT][KEY_BYTES];
static uint8_t msg[MESSAGES][32], sig[COUNT][MESSAGES][SIGNATURE_BYTES];
static int failed;

static int rng(void *ctx, uint8_t *out, size_t len) {
    (void)ctx;
    random_fill(out, len);
    return 0;
}

static void run_keypair(int side) {
    failed |= SETS[side].keypair(pk[side], sk[side], rng, NULL);
}

static void run_sign(int side) {
    for (int i = 0; i < MESSAGES; i++)
        failed |= SETS[side].sign(sig[side][i], msg[i], sizeof msg[i], sk[side], rng, NULL);
}

static void run_verify(int side) {
    for (int i = 0; i < MESSAGES; i++)
        failed |= SETS[side].verify(sig[side][i], msg[i], sizeof msg[i], pk[side]);
}

static void new_messages(int step) {
    (void)step;
    random_fill(&msg[0][0], sizeof msg);
}

static void new_signatures(int step) {
    new_messages(step);
    for (int side = 0; side < COUNT; side++) run_sign(side);
}

static int succeeded(int side) {
    (void)side;
    return !failed;
}

static int verified(int side) {
    run_verify(0);
    run_verify(side);
    return !failed;
}

int main(void) {
    start(SIDES, COUNT);
    for (int side = 0; side < COUNT; side++) run_keypair(side);
#ifdef HAVE_KEYPAIR
    play(&(struct contest){"keypair" WAY, 21, 1, 1, new_messages, run_keypair, succeeded});
#endif
#ifdef HAVE_SIGN
    play(&(struct contest){"sign" WAY, 41, 1, MESSAGES, new_messages, run_sign, verified});
#endif
#ifdef HAVE_VERIFY
    play(&(struct contest){"verify" WAY, 41, 1, MESSAGES, new_signatures, run_verify, succeeded});
#endif
}
