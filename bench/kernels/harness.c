/* Runs every side of each job on the same bytes, compares the results, and times the sides in
 * turns. jobs.h has the jobs. Each prints a line: the ticks of a core cycle, then each side's ticks
 * for one call. All are the least of the rounds, since other work on the machine only adds time. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <x86intrin.h>

enum { ARGUMENTS = 6, PAGE = 4096 };
enum { SAMPLE_TICKS = 20000, JOB_TICKS = 1000000, LEAST_ROUNDS = 2, MOST_ROUNDS = 15 };

/* Every argument of a kernel travels in a register, so one prototype serves for all. Each has a loop
 * of its own, because a call through a pointer takes longer than the shortest kernels. */
typedef int repeater(const uint64_t *args, long calls);
#define REPEAT(kernel)                                                                       \
    int kernel(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);                  \
    __attribute__((aligned(64))) static int repeat_##kernel(const uint64_t *a, long calls) { \
        int result;                                                                          \
        do result = kernel(a[0], a[1], a[2], a[3], a[4], a[5]);                              \
        while (--calls);                                                                     \
        return result;                                                                       \
    }

struct job {
    const char *name;
    int has_result;
    const char *kinds; /* b: a buffer of that size, c: a count, w: a word */
    uint64_t numbers[ARGUMENTS];
    repeater *sides[SIDES];
};

#include "jobs.h"

static uint64_t ticks(void) {
    _mm_lfence();
    uint64_t now = __rdtsc();
    _mm_lfence();
    return now;
}

/* A product takes three cycles, and each waits for the last. */
static double ticks_per_cycle(void) {
    uint64_t x = 3, begin = ticks();
    for (int i = 0; i < 1000; i++)
        __asm__ volatile("imul %0, %0; imul %0, %0; imul %0, %0; imul %0, %0" : "+r"(x));
    return (double)(ticks() - begin) / 12000;
}

/* Gives the bytes used. Buffers start at different places in a page, so that loads from one do not
 * seem to overlap stores to another. With no `memory`, it only counts. */
static size_t lay_out(const struct job *job, uint8_t *memory, uint64_t *args) {
    size_t end = 0;
    for (size_t i = 0; job->kinds[i]; i++) {
        args[i] = job->numbers[i];
        if (job->kinds[i] == 'w') memcpy(&args[i], noise, 8);
        if (job->kinds[i] != 'b') continue;
        size_t start = (end + PAGE - 1) / PAGE * PAGE + i * 704;
        end = start + job->numbers[i];
        args[i] = (uintptr_t)memory + start;
        for (size_t at = 0; memory && at < job->numbers[i]; at++)
            memory[start + at] = noise[(i * SHIFT + at) % sizeof noise];
    }
    return (end / PAGE + 1) * PAGE;
}

static double sample(repeater *run, const uint64_t *args, long calls) {
    uint64_t begin = ticks();
    run(args, calls);
    return (double)(ticks() - begin) / (double)calls;
}

static void compare(const struct job *job, uint8_t *memory, uint8_t *first, size_t size) {
    uint64_t a[ARGUMENTS] = {0};
    int expected = 0;
    for (int side = 0; side < SIDES; side++) {
        memset(memory, 0, size);
        lay_out(job, memory, a);
        int result = job->sides[side](a, 1);
        if (side == 0) {
            memcpy(first, memory, size);
            expected = result;
        } else if (memcmp(first, memory, size) || (job->has_result && result != expected)) {
            fprintf(stderr, "%s: %s and %s disagree\n", job->name, side_names[0], side_names[side]);
            exit(1);
        }
    }
}

static double least(double a, double b) { return a < b ? a : b; }

static void play(const struct job *job) {
    uint64_t args[ARGUMENTS] = {0};
    size_t size = lay_out(job, NULL, args);
    uint8_t *memory = aligned_alloc(PAGE, 2 * size);
    if (!memory) {
        fprintf(stderr, "%s: no memory for its buffers\n", job->name);
        exit(1);
    }
    compare(job, memory, memory + size, size);
    lay_out(job, memory, args);

    long calls = 1;
    double each, cycle = 1e30, best[SIDES];
    while ((each = least(sample(job->sides[0], args, calls), sample(job->sides[0], args, calls))) *
               (double)calls < SAMPLE_TICKS)
        calls *= 2;
    double rounds = least(MOST_ROUNDS, LEAST_ROUNDS + JOB_TICKS / (each * (double)calls));
    for (int round = 0; round < rounds; round++) {
        cycle = least(cycle, ticks_per_cycle());
        for (int turn = 0; turn < SIDES; turn++) {
            int side = (round + turn) % SIDES;
            sample(job->sides[side], args, 1); /* brings its code into the caches */
            double time = sample(job->sides[side], args, calls);
            best[side] = round ? least(best[side], time) : time;
        }
    }
    printf("%.4f", cycle);
    for (int side = 0; side < SIDES; side++) printf(" %.2f", best[side]);
    printf("\n");
    free(memory);
}

int main(void) {
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) play(&jobs[i]);
    return 0;
}
