/* One signature scheme over several fields, on each x86 target. RIVALS lists the other sets, as
 * RIVAL(label, prefix). A library uses only its best target, so this calls the targets' drivers,
 * which the static archives expose. Every signature that is timed is also verified.
 */
#include <string.h>

#include "timing.h"

typedef int rng_function(void *, uint8_t *, size_t);
typedef int keypair_function(uint8_t *, uint8_t *, rng_function *, void *);
typedef int sign_function(uint8_t *, const uint8_t *, size_t, const uint8_t *, rng_function *, void *);
typedef int verify_function(const uint8_t *, const uint8_t *, size_t, const uint8_t *);

enum { TARGETS = 3, MESSAGES = 32, KEY_BYTES = 1 << 20, SIGNATURE_BYTES = 256 };
static const char *const TARGET_NAMES[TARGETS] = {"sse2", "ssse3", "avx2"};
#define DRIVERS(prefix, f) \
    JOIN(prefix, f##_driver_sse2), JOIN(prefix, f##_driver_ssse3), JOIN(prefix, f##_driver_avx2)
#define ALL_SETS RIVAL("ours", PREFIX) RIVALS

#define RIVAL(label, prefix)                   \
    keypair_function DRIVERS(prefix, keypair); \
    sign_function DRIVERS(prefix, sign);       \
    verify_function DRIVERS(prefix, verify);
ALL_SETS
#undef RIVAL

#define RIVAL(label, prefix) \
    {{DRIVERS(prefix, keypair)}, {DRIVERS(prefix, sign)}, {DRIVERS(prefix, verify)}},
static const struct {
    keypair_function *keypair[TARGETS];
    sign_function *sign[TARGETS];
    verify_function *verify[TARGETS];
} SETS[] = {ALL_SETS};
#undef RIVAL

#define RIVAL(label, prefix) label,
static const char *const SIDES[] = {ALL_SETS};
enum { COUNT = sizeof SIDES / sizeof SIDES[0] };

static uint8_t pk[COUNT][KEY_BYTES], sk[COUNT][KEY_BYTES];
static uint8_t msg[MESSAGES][32], sig[COUNT][MESSAGES][SIGNATURE_BYTES];
static int target, failed;

static int rng(void *ctx, uint8_t *out, size_t len) {
    (void)ctx;
    random_fill(out, len);
    return 0;
}

static void run_keypair(int side) {
    failed |= SETS[side].keypair[target](pk[side], sk[side], rng, NULL);
}

static void run_sign(int side) {
    for (int i = 0; i < MESSAGES; i++)
        failed |= SETS[side].sign[target](sig[side][i], msg[i], sizeof msg[i], sk[side], rng, NULL);
}

static void run_verify(int side) {
    for (int i = 0; i < MESSAGES; i++)
        failed |= SETS[side].verify[target](sig[side][i], msg[i], sizeof msg[i], pk[side]);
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

static void play_on_target(struct contest contest) {
    char name[64];
    snprintf(name, sizeof name, "%s/%s", contest.operation, TARGET_NAMES[target]);
    contest.operation = name;
    play(&contest);
}

int main(void) {
    start(SIDES, COUNT);
    for (target = 0; target < TARGETS; target++) {
        for (int side = 0; side < COUNT; side++) run_keypair(side);
#ifdef HAVE_KEYPAIR
        play_on_target((struct contest){"keypair", 21, 1, 1, new_messages, run_keypair, succeeded});
#endif
#ifdef HAVE_SIGN
        play_on_target((struct contest){"sign", 41, 1, MESSAGES, new_messages, run_sign, verified});
#endif
#ifdef HAVE_VERIFY
        play_on_target((struct contest){"verify", 41, 1, MESSAGES, new_signatures, run_verify, succeeded});
#endif
        if (strcmp(OURS(target)(), TARGET_NAMES[target]) == 0) break; /* the best that this CPU runs */
    }
}
