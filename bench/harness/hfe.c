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

static uint8_t pk[SIZE_PUBLIC_KEY], sk[SIZE_SECRET_KEY], expanded[SIZE_EXPANDED_KEY];
static uint8_t msg[MESSAGES][MESSAGE_BYTES], sig[MESSAGES][SIZE_SIGNATURE];
static long attempt_calls, signatures;

/* An attempt makes two calls, and both are shorter than an element. */
static int rng(void *counter, uint8_t *out, size_t len) {
    if (counter && len < ELEMENT_BYTES) ++*(long *)counter;
    random_fill(out, len);
    return 0;
}

static void run_keypair(int side) {
    (void)side;
    require(OURS(keypair)(pk, sk, rng, NULL) == 0, "keypair");
}

static void run_sign(int side) {
    (void)side;
    for (int i = 0; i < MESSAGES; i++, signatures++)
        require(OURS(sign)(sig[i], msg[i], MESSAGE_BYTES, sk, rng, &attempt_calls) == 0, "sign");
}

static inline void run_sign_expanded(int side) {
    (void)side;
    for (int i = 0; i < MESSAGES; i++)
        require(OURS(sign_expanded)(sig[i], msg[i], MESSAGE_BYTES, expanded, rng, NULL) == 0, "sign_expanded");
}

/* Both ways to sign get the same messages and random bytes, and so make the same attempts. */
static void new_messages(int round) {
    random_seed(round + 1);
    random_fill(msg[0], sizeof msg);
}

static int all_verify(int side) {
    (void)side;
    for (int i = 0; i < MESSAGES; i++)
        if (OURS(verify)(sig[i], msg[i], MESSAGE_BYTES, pk) != 0) return 0;
    return OURS(verify)(sig[0], msg[1], MESSAGE_BYTES, pk) != 0;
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
static inline void against(struct contest contest, double theirs) {
    const char *operation = contest.operation;
    const int rounds = contest.rounds;
    double ours[rounds];
    for (int round = 0; round < rounds; round++) {
        if (contest.prepare) contest.prepare(round);
        double spent = time_run(&contest, 0) / contest.calls;
        double unit = IN_CYCLES ? ticks_per_cycle() : 1e9 * ticks_per_nanosecond;
        require(!contest.agrees || contest.agrees(0), "the check of the signatures");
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
    against((struct contest){"keypair", 21, 1, 1, NULL, run_keypair, NULL}, THEIR_KEYPAIR);
#endif
#ifdef HAVE_SIGN
    against((struct contest){"sign", 5, 1, MESSAGES, new_messages, run_sign, all_verify}, THEIR_SIGN);
    double root_findings = attempt_calls / 2.0 / signatures;
    printf("figure root_findings %.3f\n", root_findings);
    printf("note %.1f root findings a signature", root_findings);
#ifdef THEIR_ROOT_FINDINGS
    printf(" (%.1f)", THEIR_ROOT_FINDINGS);
#endif
    printf("\n");
#else
    new_messages(0);
    run_sign(0);
#endif
#ifdef HAVE_SIGN_EXPANDED
    OURS(expand_key)(expanded, sk);
    against((struct contest){"sign_expanded", 5, 1, MESSAGES, new_messages, run_sign_expanded, all_verify},
            THEIR_SIGN);
#endif
#ifdef HAVE_VERIFY
    against((struct contest){"verify", 101, 1, FEW, NULL, run_verify, NULL}, THEIR_VERIFY);
#endif
    return 0;
}
