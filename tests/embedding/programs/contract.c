/* Holds a set to what its header promises. Usage: contract CHECK TARGET...
 * Each target runs in a process of its own and prints its name and its digest. A failure prints
 * its line. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "secrets.h"

#ifdef SANITISED
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

#ifdef EMULATED /* time is dear, and there is only one process */
#define OFFSET_STEP 32
#define fork() 0
#else
#define OFFSET_STEP 1
#endif

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

enum { PAGE = 4096, STACK = 128 * 1024, AT_THE_END = -1, PAINT = 0xa5 };

static int is_all(const uint8_t *bytes, size_t size, uint8_t value)
{
    while (size && bytes[size - 1] == value)
        size--;
    return size == 0;
}

static struct buffer {
    uint8_t *pages;
    size_t span, before, size;
} buffers[1000];
static size_t placed;
static int offset = AT_THE_END;

/* A buffer between two guard pages: `offset` bytes after the first, or ending at the second. */
static void *place(size_t size, size_t alignment)
{
    size_t span = (size + 32 + PAGE - 1) / PAGE * PAGE;
    size_t before = offset == AT_THE_END ? span - size : (size_t)offset / alignment * alignment;
    uint8_t *pages = mmap(NULL, span + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED && mprotect(pages += PAGE, span, PROT_READ | PROT_WRITE) == 0);
    REQUIRE(placed < sizeof buffers / sizeof *buffers);
    buffers[placed++] = (struct buffer){pages, span, before, size};
    memset(pages, PAINT, span);
    ASAN_POISON_MEMORY_REGION(pages, span);
    ASAN_UNPOISON_MEMORY_REGION(pages + before, size);
    return pages + before;
}

/* The paint shows a stray write by assembly, which no sanitiser sees. */
static void release_buffers(void)
{
    while (placed) {
        struct buffer *b = &buffers[--placed];
        ASAN_UNPOISON_MEMORY_REGION(b->pages, b->span);
        REQUIRE(is_all(b->pages, b->before, PAINT));
        REQUIRE(is_all(b->pages + b->before + b->size, b->span - b->before - b->size, PAINT));
        munmap(b->pages - PAGE, b->span + 2 * PAGE);
    }
}

#include "steps.h"

static long allocations_left = -1, blocks_held;

void *test_alloc(size_t size)
{
    if (allocations_left == 0)
        return NULL;
    allocations_left--;
    blocks_held++;
    return malloc(size);
}

void test_free(void *block, size_t size)
{
    REQUIRE(is_all(block, size, 0));
    blocks_held--;
    free(block);
}

static void check_placement(uint64_t expected)
{
    for (offset = OFFSET_STEP > 1; offset < 32; offset += OFFSET_STEP) {
        release_buffers();
        REQUIRE(run_all() == expected);
    }
}

/* Lets the first n calls succeed, for n = 0, 1, ..., until the step does. Gives the failures. */
static long fail_each(size_t step, long *left, int error)
{
    uint64_t start = seed;
    for (long n = 0;; n += 1 + n / 4) {
#ifdef S_PUBLIC_KEY_BYTES
        if (step == 0)
            memset(pk, 0x5a, PK), memset(sk, 0x5a, SK);
#endif
        seed = start, *left = n;
        int status = steps[step]();
        *left = -1;
        REQUIRE(blocks_held == 0);
        if (status == 0)
            return n;
        REQUIRE(status == error);
#ifdef S_PUBLIC_KEY_BYTES
        if (step == 0) {
            REQUIRE(is_all(pk, PK, 0x5a) || is_all(pk, PK, 0));
            REQUIRE(is_all(sk, SK, 0x5a) || is_all(sk, SK, 0));
        }
#endif
    }
}

static void check_failures(void)
{
    long refused = 0;
    seed = 1;
    for (size_t i = 0; i < STEPS; i++) {
#ifdef S_PUBLIC_KEY_BYTES
        REQUIRE(fail_each(i, &draws_left, S_ERROR_RANDOM) > 0 || i > 0);
#endif
        refused += fail_each(i, &allocations_left, S_ERROR_MEMORY);
    }
#if defined(S_PUBLIC_KEY_BYTES) || defined(S_FFT_POINTS)
    REQUIRE(refused > 0);
#else
    (void)refused;
#endif
}

static uint8_t *stack, snapshot[STACK];
static size_t stack_top;

static void run_and_copy_stack(int step)
{
    uint8_t here;
    stack_top = (size_t)(&here - stack);
    int status = steps[step]();
    for (size_t i = 0; i < stack_top; i++) /* no call, which would overwrite the evidence */
        snapshot[i] = ((volatile uint8_t *)stack)[i];
    REQUIRE(status == 0);
}

static void run_on_painted_stack(size_t step)
{
    static ucontext_t caller, callee;
    size_t untouched = 0;
    memset(stack, PAINT, STACK);
    REQUIRE(!getcontext(&callee));
    callee.uc_stack.ss_sp = stack, callee.uc_stack.ss_size = STACK, callee.uc_link = &caller;
    makecontext(&callee, (void (*)(void))run_and_copy_stack, 1, (int)step);
    REQUIRE(!swapcontext(&caller, &callee));
    while (snapshot[untouched] == PAINT)
        untouched++;
    REQUIRE(stack_top - untouched <= S_STACK_BYTES && S_STACK_BYTES <= 96 * 1024);
}

#ifdef S_PUBLIC_KEY_BYTES
/* Whether the dead stack holds 8 bytes of a secret; runs with a zero or 0xff byte say little. */
static int stack_holds(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i + 8 <= size; i += size < 1000 ? 1 : size / 250)
        if (!memchr(bytes + i, 0, 8) && !memchr(bytes + i, 0xff, 8) && memmem(snapshot, stack_top, bytes + i, 8))
            return 1;
    return 0;
}

/* Secrets need not look like the key. So the dead stack must also be the same under two keys,
 * but for a few counters. */
static void check_dead_stack(size_t step, int round)
{
    static uint8_t earlier[STEPS][STACK];
    size_t differences = 0;
    REQUIRE(!stack_holds(sk, SK) && !stack_holds(secret, SHARED));
    for (size_t i = 0; i < stack_top; i++) {
        uint8_t old = earlier[step][i], now = snapshot[i];
        differences += old != now && old != PAINT && now != PAINT;
    }
#ifndef S_CIPHERTEXT_BYTES
    differences *= steps[step] != receive; /* verification has no secrets */
#endif
    REQUIRE(round == 0 || differences < 24);
    memcpy(earlier[step], snapshot, STACK);
}
#else
#define check_dead_stack(step, round) ((void)0) /* only schemes promise to wipe it */
#endif

static void check_stack(void)
{
    offset = 0;
    stack = place(STACK, 1);
    for (int round = 0; round < 2; round++) {
#ifndef S_PUBLIC_KEY_BYTES
        seed = 1;
#endif
        for (size_t step = 0; step < STEPS; step++) {
            run_on_painted_stack(step);
            check_dead_stack(step, round);
        }
    }
}

#ifdef S_SEED_BYTES
/* keypair draws just the seed, and the same keys come from it. It may also lie in the secret key. */
static void check_seed(void)
{
    uint8_t *given = place(S_SEED_BYTES, 1), *other_pk = place(PK, 1), *other_sk = place(SK, 1);
    seed = 1;
    rng(&seed, given, S_SEED_BYTES);
    uint64_t after_seed = seed;
    seed = 1;
    REQUIRE(s_keypair(pk, sk, rng, &seed) == 0 && seed == after_seed);
    for (int in_place = 0; in_place < 2; in_place++) {
        memset(other_pk, 0, PK), memset(other_sk, 0, SK);
        const uint8_t *from = in_place ? memcpy(other_sk, given, S_SEED_BYTES) : given;
        REQUIRE(s_keypair_from_seed(other_pk, other_sk, from) == 0);
        REQUIRE(!memcmp(pk, other_pk, PK) && !memcmp(sk, other_sk, SK));
    }
}
#else
#define check_seed() REQUIRE(0)
#endif

static void check(const char *name)
{
    uint64_t result = run_all();
    if (!strcmp(name, "placement"))
        check_placement(result);
    else if (!strcmp(name, "failures"))
        check_failures();
    else if (!strcmp(name, "seed"))
        check_seed();
    else if (!strcmp(name, "stack"))
        check_stack();
    else
        REQUIRE(!strcmp(name, "once") || (!strcmp(name, "secrets") && RUNNING_ON_VALGRIND));
    release_buffers();
    REQUIRE(blocks_held == 0);
    printf("%s %016llx\n", s_target(), (unsigned long long)result);
}

extern const char *highest_target;

int main(int count, char **words)
{
    int worst = 0;
    for (int i = 2; i < count; i++) {
        int status;
        highest_target = words[i];
        if (fork() == 0) {
            check(words[1]);
            return 0;
        }
        REQUIRE(wait(&status) > 0);
        if (status)
            worst = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return worst;
}
