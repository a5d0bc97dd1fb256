/* A set with no C library and no start-up code. All that it is given is here: four memory functions,
 * an allocator and an rng. Two system calls of x86 Linux report what transcript.c would. */
#include <stddef.h>
#include <stdint.h>

#ifdef FIELDSMITH_VALGRIND
#include "secrets.h"
#endif

void *memmove(void *to, const void *from, size_t size)
{
    volatile uint8_t *out = to;
    for (size_t i = 0; i < size; i++) {
        size_t at = (uintptr_t)to < (uintptr_t)from ? i : size - 1 - i;
        out[at] = ((const uint8_t *)from)[at];
    }
    return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
    return memmove(to, from, size);
}

void *memset(void *to, int value, size_t size)
{
    while (size--)
        ((volatile uint8_t *)to)[size] = (uint8_t)value;
    return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
    for (const uint8_t *x = left, *y = right; size--; x++, y++)
        if (*x != *y)
            return *x - *y;
    return 0;
}

void *test_alloc(size_t size)
{
    static _Alignas(16) uint8_t arena[1 << 24];
    static size_t used;
    size_t start = used;
    used += (size + 15) / 16 * 16;
    return used <= sizeof arena ? arena + start : NULL;
}

void test_free(void *block, size_t size)
{
    (void)block, (void)size;
}

#ifdef __i386__
enum { WRITE = 4, EXIT = 1 };
#else
enum { WRITE = 1, EXIT = 60 };
#endif

static void system_call(intptr_t number, intptr_t first, const void *second, size_t third)
{
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
#elif defined(__i386__)
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(first), "c"(second), "d"(third) : "memory");
#else
    __asm__ volatile("" : : "r"(number), "r"(first), "r"(second), "r"(third) : "memory");
#endif
}

#define REQUIRE(condition) ((condition) ? (void)0 : system_call(EXIT, 1, NULL, 0))
#define place(size, alignment) test_alloc(size)
#include "steps.h"

#if defined(__x86_64__) || defined(__i386__)
__attribute__((force_align_arg_pointer))
#endif
void _start(void)
{
#ifdef FIELDSMITH_VALGRIND
    REQUIRE(RUNNING_ON_VALGRIND);
#endif
    uint64_t result = run_all();
#ifdef S_PUBLIC_KEY_BYTES
    REQUIRE(s_keypair(pk, sk, NULL, NULL) == S_ERROR_RANDOM);
#endif
    for (const char *name = s_target(); *name; name++)
        system_call(WRITE, 1, name, 1);
    system_call(WRITE, 1, " ", 1);
    for (int shift = 60; shift >= 0; shift -= 4)
        system_call(WRITE, 1, &"0123456789abcdef"[result >> shift & 15], 1);
    system_call(EXIT, 0, NULL, 0);
}
