/* Holds a KEM or signature scheme, generated with the prefix s, to what its header promises.
 * The argument names the check. A failure prints its line and exits with 1. */
#define _DEFAULT_SOURCE
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <valgrind/memcheck.h>

#include HEADER
#include "allocator.h"

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(1)))

#ifdef S_CIPHERTEXT_BYTES
enum { OUT = S_CIPHERTEXT_BYTES, SECRET = S_SHARED_SECRET_BYTES };
#else
enum { OUT = S_SIGNATURE_BYTES, SECRET = 32 };
#endif
#ifndef BATCH
#define BATCH 0 /* how many ciphertexts go through dec_many */
#endif
enum { PK = S_PUBLIC_KEY_BYTES, SK = S_SECRET_KEY_BYTES, PAGE = 4096, STACK = 128 * 1024 };

/* `out` is the ciphertext or signature; `secret` the shared secret or the message. */
static uint8_t *pk, *sk, *out, *secret, *again, *outs, *secrets;
static long allocations_left = -1, draws_left = -1, blocks_held;
static uint64_t seed = 1;

static int is_all(const uint8_t *bytes, size_t size, uint8_t value)
{
    while (size && bytes[size - 1] == value)
        size--;
    return size == 0;
}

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

static int rng(void *ctx, uint8_t *bytes, size_t size)
{
    REQUIRE(ctx == &seed);
    if (draws_left == 0)
        return 7;
    draws_left--;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((seed = seed * 6364136223846793005u + 1442695040888963407u) >> 56);
    (void)VALGRIND_MAKE_MEM_UNDEFINED(bytes, size);
    return 0;
}

#define PUBLIC(bytes, size) ((void)VALGRIND_MAKE_MEM_DEFINED(bytes, size))

static int make_keys(void)
{
    int status = s_keypair(pk, sk, rng, &seed);
    PUBLIC(pk, PK);
    return status;
}

#ifdef S_CIPHERTEXT_BYTES
static int send(void)
{
    int status = s_enc(out, secret, pk, rng, &seed);
    PUBLIC(out, OUT);
    PUBLIC(secret, SECRET);
    return status;
}

static int receive(void)
{
    int status = s_dec(again, out, sk);
    PUBLIC(again, SECRET);
    return status ? status : memcmp(again, secret, SECRET) != 0;
}
#else
static int send(void)
{
    int status = s_sign(out, secret, SECRET, sk, rng, &seed);
    PUBLIC(out, OUT);
    return status;
}

static int receive(void)
{
    return s_verify(out, secret, SECRET, pk);
}
#endif

#if BATCH
static int receive_many(void)
{
    for (size_t i = 0; i < BATCH; i++)
        memcpy(outs + i * OUT, out, OUT);
    int status = s_dec_many(secrets, outs, BATCH, sk);
    PUBLIC(secrets, BATCH * SECRET);
    return status ? status : memcmp(secrets + (BATCH - 1) * SECRET, secret, SECRET) != 0;
}

static int (*const steps[])(void) = {make_keys, send, receive, receive_many};
#else
static int (*const steps[])(void) = {make_keys, send, receive};
#endif
enum { STEPS = sizeof steps / sizeof *steps };

/* A buffer between two guard pages: `offset` bytes after the first, or ending at the second. */
static uint8_t *guarded(size_t size, int offset)
{
    size_t span = (size + 32 + PAGE - 1) / PAGE * PAGE;
    uint8_t *map = mmap(NULL, span + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(map != MAP_FAILED && mprotect(map + PAGE, span, PROT_READ | PROT_WRITE) == 0);
    return map + PAGE + (offset < 0 ? span - size : (size_t)offset);
}

static void place_buffers(int offset)
{
    pk = guarded(PK, offset), sk = guarded(SK, offset), out = guarded(OUT, offset);
    secret = guarded(SECRET, offset), again = guarded(SECRET, offset);
    outs = guarded(BATCH * OUT, offset), secrets = guarded(BATCH * SECRET, offset);
}

static void run_all(void)
{
    for (size_t i = 0; i < STEPS; i++)
        REQUIRE(steps[i]() == 0 && blocks_held == 0);
}

static void check_placement(void)
{
    static const int offsets[] = {-1, 0, 1, 7, 16, 31};
    static uint8_t first[OUT];
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        seed = 1;
        place_buffers(offsets[i]);
        run_all();
        REQUIRE(i == 0 || memcmp(first, out, OUT) == 0);
        memcpy(first, out, OUT);
    }
}

/* Lets the first n calls succeed, for n = 0, 1, ..., until the step does. Gives the failures. */
static long fail_each(size_t step, long *left, int error)
{
    uint64_t start = seed;
    for (long n = 0;; n += 1 + n / 4) {
        if (step == 0)
            memset(pk, 0x5a, PK), memset(sk, 0x5a, SK);
        seed = start, *left = n;
        int status = steps[step]();
        *left = -1;
        REQUIRE(blocks_held == 0);
        if (status == 0)
            return n;
        REQUIRE(status == error);
        if (step == 0) {
            REQUIRE(is_all(pk, PK, 0x5a) || is_all(pk, PK, 0));
            REQUIRE(is_all(sk, SK, 0x5a) || is_all(sk, SK, 0));
        }
    }
}

static void check_failures(void)
{
    long refused = 0;
    for (size_t i = 0; i < STEPS; i++) {
        REQUIRE(fail_each(i, &draws_left, S_ERROR_RANDOM) > 0 || i > 0);
        refused += fail_each(i, &allocations_left, S_ERROR_MEMORY);
    }
    REQUIRE(refused > 0);
    REQUIRE(s_keypair(pk, sk, NULL, NULL) == 0 && send() == 0 && receive() == 0);
}

static uint8_t *stack, snapshot[STACK];
static size_t stack_top;

static void *run_and_copy_stack(void *step)
{
    uint8_t here;
    stack_top = (size_t)(&here - stack);
    int status = steps[(size_t)step]();
    for (size_t i = 0; i < stack_top; i++) /* no call, which would overwrite the evidence */
        snapshot[i] = ((volatile uint8_t *)stack)[i];
    REQUIRE(status == 0);
    return NULL;
}

static void run_on_painted_stack(size_t step)
{
    pthread_attr_t attributes;
    pthread_t thread;
    memset(stack, 0xa5, STACK);
    REQUIRE(!pthread_attr_init(&attributes) && !pthread_attr_setstack(&attributes, stack, STACK));
    REQUIRE(!pthread_create(&thread, &attributes, run_and_copy_stack, (void *)step));
    REQUIRE(!pthread_join(thread, NULL));
}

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
static void check_stack(void)
{
    static uint8_t earlier[STEPS][STACK];
    stack = guarded(STACK, 0);
    run_all();
    for (int round = 0; round < 2; round++)
        for (size_t step = 0; step < STEPS; step++) {
            size_t untouched = 0, differences = 0;
            run_on_painted_stack(step);
            while (snapshot[untouched] == 0xa5)
                untouched++;
            printf("step %zu: %zu bytes of stack\n", step, stack_top - untouched);
            REQUIRE(stack_top - untouched <= S_STACK_BYTES && S_STACK_BYTES <= 96 * 1024);
            REQUIRE(!stack_holds(sk, SK) && !stack_holds(secret, SECRET));
            for (size_t i = 0; i < stack_top; i++) {
                uint8_t old = earlier[step][i], now = snapshot[i];
                differences += old != now && old != 0xa5 && now != 0xa5;
            }
#ifndef S_CIPHERTEXT_BYTES
            differences *= steps[step] != receive; /* verification has no secrets */
#endif
            REQUIRE(round == 0 || differences < 24);
            memcpy(earlier[step], snapshot, STACK);
        }
}

int main(int count, char **words)
{
    REQUIRE(count == 2);
    place_buffers(-1);
    if (!strcmp(words[1], "placement"))
        check_placement();
    else if (!strcmp(words[1], "failures"))
        check_failures();
    else if (!strcmp(words[1], "stack"))
        check_stack();
    else
        run_all();
    if (!strcmp(words[1], "leak") && sk[0] > 200) /* what valgrind must notice */
        puts("large");
    printf("ran on %s\n", s_target());
    return 0;
}
