/* The whole of examples/x25519, from bytes to bytes, against the assembly of s2n-bignum. */
#include <string.h>

#include "../../examples/x25519/x25519.c"
#include "timing.h"

void curve25519_x25519(uint64_t result[4], const uint64_t scalar[4], const uint64_t point[4]);

enum { US, S2N, ROUNDS = 3001 };
static const char *const SIDES[] = {"ours", "s2n-bignum"};
static uint64_t secret[4], peer_key[4], results[2][4];

static void prepare(int step) {
    (void)step;
    random_fill((uint8_t *)secret, 32);
    random_fill((uint8_t *)peer_key, 32);
}

static void run(int side) {
    if (side == US) x25519((uint8_t *)results[US], (uint8_t *)secret, (uint8_t *)peer_key);
    else curve25519_x25519(results[S2N], secret, peer_key);
}

static int agrees(int side) {
    return memcmp(results[US], results[side], 32) == 0;
}

int main(void) {
    start(SIDES, 2);
    struct contest exchange = {"ladder_step/X25519", ROUNDS, 1, 1, prepare, run, agrees};
    play(&exchange);
}
