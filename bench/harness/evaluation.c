/* GeMSS's public equations at a point, against the one permutation of a short SHA-3.
 *
 * A forger can fix the variables beyond the number of EQUATIONS. The kernel skips a variable that
 * is 0, so these points cost what a square system does. Neither kernel is public, so they are
 * checked through verify, which calls both.
 */
#include "timing.h"

#define KERNEL(name) JOIN(OURS(name), TARGET)
void KERNEL(evaluate_bytes)(void *out, const void *x, const void *pk, size_t backwards);
void KERNEL(keccak)(void *state);

enum { US, POINTS = 64, ROOM = 256 };
static const char *const SIDES[] = {"ours", "SHA-3"};
static uint8_t pk[SIZE_PUBLIC_KEY], sk[SIZE_SECRET_KEY], sig[SIZE_SIGNATURE];
static _Alignas(64) uint8_t points[POINTS][ROOM], result[ROOM];

static void prepare(int step) {
    (void)step;
    for (int i = 0; i < POINTS; i++) {
        random_fill(points[i], EQUATIONS / 8 + 1);
        points[i][EQUATIONS / 8] &= (1 << EQUATIONS % 8) - 1;
    }
}

static void run(int side) {
    for (int i = 0; i < POINTS; i++) {
        if (side == US) KERNEL(evaluate_bytes)(result, points[i], pk, i % 2);
        else KERNEL(keccak)(result);
    }
}

int main(void) {
    const uint8_t message[1] = {0};
    start(SIDES, 2);
    require(OURS(keypair)(pk, sk, NULL, NULL) == 0, "keypair");
    require(OURS(sign)(sig, message, sizeof message, sk, NULL, NULL) == 0, "sign");
    require(OURS(verify)(sig, message, sizeof message, pk) == 0, "verify");
    play(&(struct contest){"verify/evaluation", 501, 1, POINTS, prepare, run, NULL});
}
