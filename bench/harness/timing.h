/* Times several implementations of one operation in turns. Valid as C and as C++.
 *
 * A round is a number of steps. In a step every side works on the same input, and then their
 * results are compared. Each round prints one line a side, with its mean over the steps:
 *
 *     round OPERATION SIDE TICKS
 *
 * start() prints "target NAME", and a harness may add "figure NAME NUMBER" for anything else that
 * it measured. bench/results.py does the statistics.
 */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

#define JOIN_EXPANDED(a, b) a##_##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define OURS(name) JOIN(PREFIX, name)

enum { MAX_SIDES = 4 };

struct contest {
    const char *operation;
    int rounds, steps;
    int calls;                 /* operations in one run(), which its time is divided by */
    void (*prepare)(int step); /* makes the step's input; not timed */
    void (*run)(int side);     /* timed */
    int (*agrees)(int side);   /* whether this side's result equals ours; may be NULL */
    int is_rehearsed;          /* whether each side first runs untimed; see rehearse() */
};

/* Defines the contest race_NAME for a function of a side. The harness has the other names. */
#define CONTEST(name)                               \
    static void run_##name(int side) {              \
        for (int i = 0; i < CALLS; i++) name(side); \
    }                                               \
    static const struct contest race_##name = {#name WIDTH, ROUNDS, STEPS, CALLS, prepare, run_##name, agrees};

static const char *const *side_names;
static int side_count;
static double ticks_per_nanosecond;

/* Marsaglia's xorshift. A seed fixes every input, so two runs time the same work. */
static uint64_t random_state = 1;

static inline void random_seed(uint64_t seed) {
    random_state = (seed + 1) * 0x9e3779b97f4a7c15u;
}

static inline void random_fill(uint8_t *out, size_t len) {
    for (size_t i = 0; i < len; i++) {
        random_state ^= random_state << 13;
        random_state ^= random_state >> 7;
        random_state ^= random_state << 17;
        out[i] = (uint8_t)(random_state >> 32);
    }
}

static inline uint64_t ticks(void) {
    _mm_lfence();
    uint64_t now = __rdtsc();
    _mm_lfence();
    return now;
}

static inline double nanoseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return 1e9 * (double)now.tv_sec + (double)now.tv_nsec;
}

/* A chain of multiplications takes 3 cycles for each. The least is that of an undisturbed run. */
static inline double ticks_per_cycle(void) {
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

static inline void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

/* names[0] is "ours". */
static inline void start(const char *const *names, int count) {
    side_names = names;
    side_count = count;
    printf("target %s\n", OURS(target)());

    double begin = nanoseconds(CLOCK_MONOTONIC_RAW), elapsed;
    uint64_t first = ticks();
    do elapsed = nanoseconds(CLOCK_MONOTONIC_RAW) - begin;
    while (elapsed < 2e7);
    ticks_per_nanosecond = (double)(ticks() - first) / elapsed;
}

/* The thread's CPU clock encloses the tick count, so it is the smaller of the two only when the
 * thread lost its core. Short runs keep their ticks: the median drops the few that were hit, and
 * on some systems the CPU clock is too coarse for them. */
static inline double time_run(const struct contest *contest, int side) {
    double cpu_begin = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    uint64_t begin = ticks();
    contest->run(side);
    double wall = (double)(ticks() - begin);
    double cpu = (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - cpu_begin) * ticks_per_nanosecond;
    int is_long = wall > 1e6 * ticks_per_nanosecond;
    return is_long && cpu > 0 && cpu < wall ? cpu : wall;
}

/* Intel's CPUs turn their 512-bit units off while a slow peer runs, and stall for tens of
 * microseconds to turn them on again. That would swamp a short run. A rehearsal suits only work
 * that gains nothing from having seen its input. */
static inline void rehearse(const struct contest *contest, int side) {
    uint64_t begin = ticks();
    do contest->run(side);
    while ((double)(ticks() - begin) < 2e5 * ticks_per_nanosecond);
}

/* Adds each side's ticks to `totals`. The sides take turns to go first. */
static inline void play_step(const struct contest *contest, int round, int step, double *totals) {
    contest->prepare(step);
    for (int turn = 0; turn < side_count; turn++) {
        int side = (round + step + turn) % side_count;
        if (contest->is_rehearsed) rehearse(contest, side);
        totals[side] += time_run(contest, side);
    }
    for (int side = 1; contest->agrees && side < side_count; side++) {
        if (!contest->agrees(side)) {
            fprintf(stderr, "%s: our result differs from that of %s\n", contest->operation,
                    side_names[side]);
            exit(1);
        }
    }
}

static inline void play(const struct contest *contest) {
    double warm_up[MAX_SIDES] = {0};
    random_seed(0);
    play_step(contest, 0, 0, warm_up);

    for (int round = 0; round < contest->rounds; round++) {
        double totals[MAX_SIDES] = {0};
        for (int step = 0; step < contest->steps; step++) play_step(contest, round, step, totals);
        for (int side = 0; side < side_count; side++)
            printf("round %s %s %.5f\n", contest->operation, side_names[side],
                   totals[side] / contest->steps / contest->calls);
    }
}

#endif
