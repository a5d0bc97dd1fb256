/* Checks that no branch or address depends on a secret, under Bochs. Usage: trace TARGET SECRETS
 *
 * It runs a set's steps once, and records the trace: each instruction's address, and the registers
 * and the mask that place its operands in memory. Then it runs them again for each letter of SECRETS,
 * with every secret replaced: by its complement (c), random bytes (r) or zeros (z). Whatever the
 * library or the steps declassify gets the value that it had in the first run, since that may steer
 * the code. All else must leave the trace as it was.
 *
 * Standard input has tracing.py's table of the registers that each instruction uses. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "traced/valgrind/memcheck.h"

/* stepping.asm */
void install_handler(void), start_stepping(void), stop_stepping(void);
extern uint32_t *uses, *trace_next, *trace_end;
extern uint64_t replaying;

enum { TRACE_BYTES = 640 << 20, ARENA_BYTES = 48 << 20, PUBLIC_BYTES = 32 << 20 };

static char replacement;
static uint8_t *arena, *arena_next, *publics, *next_public;
static size_t corrected;

static void fail(const char *what, uint64_t where)
{
    stop_stepping();
    printf("%s %llx\n", what, (unsigned long long)where);
    exit(1);
}

#define REQUIRE(condition) ((condition) ? (void)0 : fail("failed: " #condition, 0))

/* The handler calls this, with the address of the last instruction that agreed, and of this one. */
void diverged(uint64_t before, uint64_t at)
{
    printf("diverged %llx %llx\n", (unsigned long long)before, (unsigned long long)at);
    exit(9);
}

void unknown_instruction(uint64_t at)
{
    fail("cannot trace", at);
}

void trace_is_full(void)
{
    fail("the trace is too long", 0);
}

static void replace_secret(uint8_t *bytes, size_t size)
{
    static uint64_t state = 1;
    for (size_t i = 0; replaying && i < size; i++) {
        state = state * 2862933555777941757u + 3037000493u;
        bytes[i] = (uint8_t)(replacement == 'c' ? ~bytes[i] : replacement == 'r' ? state >> 56 : 0);
    }
}

static void record_or_restore(uint8_t *bytes, size_t size)
{
    REQUIRE(next_public + size <= publics + PUBLIC_BYTES);
    if (replaying) {
        corrected += memcmp(bytes, next_public, size) != 0;
        memcpy(bytes, next_public, size);
    } else {
        memcpy(next_public, bytes, size);
    }
    next_public += size;
}

/* The pointer is volatile so that no part of the work moves out from between the two calls. */
static void untraced(void (*volatile work)(uint8_t *, size_t), const void *bytes, size_t size)
{
    stop_stepping();
    work((uint8_t *)bytes, size);
    start_stepping();
}

void made_public(const void *bytes, size_t size)
{
    untraced(record_or_restore, bytes, size);
}

/* Each run gets the same addresses. */
static void *place(size_t size, size_t alignment)
{
    uint8_t *start = arena_next;
    (void)alignment;
    arena_next += (size + 63) / 64 * 64;
    REQUIRE(arena_next <= arena + ARENA_BYTES);
    return start;
}

#define SECRET(bytes, size) untraced(replace_secret, bytes, size)
#define PUBLIC(bytes, size) made_public(bytes, size)
#define HOLDS_SECRET(bytes, size) 1
#define PAUSE_TRACE() stop_stepping()
#define RESUME_TRACE() start_stepping()
#include "steps.h"

void *test_alloc(size_t size)
{
    return place(size, 1);
}

void test_free(void *block, size_t size)
{
    if ((uint8_t *)block + (size + 63) / 64 * 64 == arena_next)
        arena_next = block;
}

static void *mapped(size_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    return pages;
}

__attribute__((noinline)) static void traced_run(uint32_t *trace)
{
    trace_next = trace, arena_next = arena, next_public = publics;
    start_stepping();
    run_all();
    stop_stepping();
}

extern const char *highest_target;

int main(int count, char **words)
{
    size_t table_bytes;
    REQUIRE(count == 3 && fread(&table_bytes, sizeof table_bytes, 1, stdin) == 1);
    REQUIRE(fread(uses = mapped(table_bytes), 1, table_bytes, stdin) == table_bytes);
    uint32_t *trace = mapped(TRACE_BYTES);
    trace_end = trace + TRACE_BYTES / sizeof *trace;
    arena = mapped(ARENA_BYTES), publics = mapped(PUBLIC_BYTES);
    highest_target = words[1];
    const char *target = s_target(); /* the first call takes a path of its own */
    install_handler();

    for (const char *next = words[2];; replaying = 1) {
        corrected = 0, draws_left = -1;
        traced_run(trace);
        REQUIRE(!replaying || corrected > 0); /* the other secrets did reach the results */
        if (!(replacement = *next++))
            break;
    }
    printf("%s %ld steps\n", target, (long)(trace_next - trace));
    return 0;
}
