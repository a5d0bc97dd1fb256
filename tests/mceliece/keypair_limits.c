/* Runs keypair as a strict embedder would: keys that end at guard pages, an allocator that fails or
 * gives dirty memory, and a painted stack. Under valgrind the seed counts as undefined, so that any
 * branch or address which depends on it is reported. Prints the two keys. */
#define _DEFAULT_SOURCE
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sample.h"

#ifdef FIELDSMITH_VALGRIND
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_MAKE_MEM_UNDEFINED(pointer, size) (void)0
#define VALGRIND_MAKE_MEM_DEFINED(pointer, size) (void)0
#endif

enum { PAINT = 0xa5, STACK = 128 * 1024, PK = SAMPLE_PUBLIC_KEY_BYTES, SK = SAMPLE_SECRET_KEY_BYTES };

static uint8_t *pk, *sk, *stack_top, *stack, dead_stack[STACK];
static int refuse_memory, blocks;

static uint8_t *before_guard(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), room = (size + page - 1) / page * page;
    uint8_t *start = mmap(NULL, room + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(start != MAP_FAILED && mprotect(start + room, page, PROT_NONE) == 0);
    return memset(start + room - size, PAINT, size);
}

static size_t leading(const uint8_t *bytes, size_t size, uint8_t value)
{
    size_t count = 0;
    while (count < size && bytes[count] == value)
        count++;
    return count;
}

void *test_alloc(size_t size)
{
    blocks += !refuse_memory;
    return refuse_memory ? NULL : before_guard(size);
}

void test_free(void *block, size_t size)
{
    assert(leading(block, size, 0) == size);
    blocks--;
}

static int seed(void *fails, uint8_t *out, size_t len)
{
    memset(out, 7, len);
    VALGRIND_MAKE_MEM_UNDEFINED(out, len);
    return fails != NULL;
}

static void *generate(void *unused)
{
    stack_top = __builtin_frame_address(0);
    assert(sample_keypair(pk, sk, seed, NULL) == 0);
    for (size_t i = 0; i < STACK && !RUNNING_ON_VALGRIND; i++)
        dead_stack[i] = ((volatile uint8_t *)stack)[i];
    return unused;
}

static void check_dead_stack(void)
{
    assert(stack_top - (stack + leading(dead_stack, STACK, PAINT)) <= SAMPLE_STACK_BYTES);
    assert(SAMPLE_STACK_BYTES <= 96 * 1024);
    for (size_t i = 0; i + 8 <= SK; i += 8)
        for (size_t at = 0; leading(sk + i, 4, sk[i]) < 4 && at + 8 <= STACK; at++)
            assert(dead_stack[at] != sk[i] || memcmp(dead_stack + at, sk + i, 8) != 0);
}

int main(void)
{
    pk = before_guard(PK), sk = before_guard(SK), stack = before_guard(STACK);
    refuse_memory = 1;
    assert(sample_keypair(pk, sk, seed, NULL) == SAMPLE_ERROR_MEMORY);
    refuse_memory = 0;
    assert(sample_keypair(pk, sk, seed, &blocks) == SAMPLE_ERROR_RANDOM);
    assert(leading(pk, PK, PAINT) == PK && leading(sk, SK, PAINT) == SK);

    pthread_t thread;
    pthread_attr_t attributes;
    assert(pthread_attr_init(&attributes) == 0 && pthread_attr_setstack(&attributes, stack, STACK) == 0);
    assert(pthread_create(&thread, &attributes, generate, NULL) == 0 && pthread_join(thread, NULL) == 0);
    assert(blocks == 0);
    VALGRIND_MAKE_MEM_DEFINED(sk, SK);
    if (!RUNNING_ON_VALGRIND)
        check_dead_stack();
    return fwrite(pk, 1, PK, stdout) + fwrite(sk, 1, SK, stdout) != PK + SK;
}
