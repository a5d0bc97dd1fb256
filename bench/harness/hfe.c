/* GeMSS, Gui and Quartz against published figures, as their fastest code is not packaged.
 *
 * THEIR_<operation> is a number of core cycles if IN_CYCLES is 1, else of operations a second.
 * Each round turns it into ticks of this machine, just after our own run.
 */
#include "timing.h"

#define TEXT_EXPANDED(name) #name
#define TEXT(name) TEXT_EXPANDED(name)

static const char *const SIDES[] = {"ours", TEXT(PEER)};

enum { MESSAGE_BYTES = 32, FEW = 8 };

static uint8_t pk[SIZE_PUBLIC_KEY], sk[SIZE_SECRET_KEY];
static uint8_t msg[MESSAGES][MESSAGE_BYTES], sig[MESSAGES][SIZE_SIGNATURE];
static long attempt_calls, signatures;

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

/* An attempt makes two calls, and both are shorter than an element. */
static int rng(void *counter, uint8_t *out, size_t len) {
    if (counter && len < ELEMENT_BYTES) ++*(long *)counter;
    random_fill(out, len);
    return 0;
}

/* A chain of multiplications takes 3 cycles for each. The least is that of an undisturbed run. */
static double ticks_per_cycle(void) {
    enum { CHAIN = 10000 };
    uint64_t least = UINT64_MAX, x = 3;
    for (int turn = 0; turn < 20; turn++) {
        uint64_t begin = ticks();
        for (int i = 0; i < CHAIN; i++) __asm__ volatile("imul %0, %0" : "+r"(x));
        uint64_t spent = ticks() - begin;
        least = spent < least ? spent : least;
    }
    return (double)least / (3 * CHAIN);
}

static void run_keypair(int side) {
    (void)side;
    require(OURS(keypair)(pk, sk, rng, NULL) == 0, "keypair");
}

static void run_sign(int side) {
    (void)side;
    random_fill(msg[0], sizeof msg);
    for (int i = 0; i < MESSAGES; i++, signatures++)
        require(OURS(sign)(sig[i], msg[i], MESSAGE_BYTES, sk, rng, &attempt_calls) == 0, "sign");
}

static void run_verify(int side) {
    (void)side;
    for (int i = 0; i < FEW; i++)
        require(OURS(verify)(sig[i], msg[i], MESSAGE_BYTES, pk) == 0, "verify");
}

static int rising(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Prints the rounds, and our median in the unit of the published figure. */
static inline void against(const char *operation, void (*run)(int), int calls, int rounds, double theirs) {
    const struct contest contest = {.run = run};
    double ours[rounds];
    for (int round = 0; round < rounds; round++) {
        double spent = time_run(&contest, 0) / calls;
        double unit = IN_CYCLES ? ticks_per_cycle() : 1e9 * ticks_per_nanosecond;
        ours[round] = IN_CYCLES ? spent / unit : unit / spent;
        printf("round %s ours %.3f\n", operation, spent);
        printf("round %s %s %.3f\n", operation, SIDES[1], IN_CYCLES ? theirs * unit : unit / theirs);
    }
    qsort(ours, rounds, sizeof *ours, rising);
    if (IN_CYCLES)
        printf("note %s %.0f k cycles (%.0f k)\n", operation, ours[rounds / 2] / 1e3, theirs / 1e3);
    else
        printf("note %s %.1f a second (%.1f)\n", operation, ours[rounds / 2], theirs);
}

int main(void) {
    _Static_assert(MESSAGES >= FEW, "verification needs several signatures");
    start(SIDES, 2);
    random_seed(0);
    run_keypair(0);
#ifdef HAVE_KEYPAIR
    against("keypair", run_keypair, 1, 21, THEIR_KEYPAIR);
#endif
#ifdef HAVE_SIGN
    against("sign", run_sign, MESSAGES, 5, THEIR_SIGN);
    printf("note %.1f root findings a signature", attempt_calls / 2.0 / signatures);
#ifdef THEIR_ROOT_FINDINGS
    printf(" (%.1f)", THEIR_ROOT_FINDINGS);
#endif
    printf("\n");
#else
    run_sign(0);
#endif
#ifdef HAVE_VERIFY
    against("verify", run_verify, FEW, 101, THEIR_VERIFY);
#endif
    return 0;
}
