/* Prints Arm's DIT bit inside a call and after it, for a caller that has it clear and one that has
 * it set. Link with --wrap=getauxval. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include HEADER

static int has_dit(void)
{
    uint64_t features;
    __asm__("mrs %0, id_aa64pfr0_el1" : "=r"(features));
    return ((features >> 48) & 15) != 0;
}

/* Some versions of qemu have the bit, but do not announce it as Linux does. */
unsigned long __real_getauxval(unsigned long);
unsigned long __wrap_getauxval(unsigned long key)
{
    return __real_getauxval(key) | (key == AT_HWCAP && has_dit() ? HWCAP_DIT : 0);
}

static int dit(void)
{
    uint64_t state = 0;
    if (has_dit())
        __asm__ volatile("mrs %0, s3_3_c4_c2_5" : "=r"(state));
    return state != 0;
}

static int inside;

void *test_alloc(size_t size)
{
    return malloc(size);
}

void test_free(void *block, size_t size)
{
    (void)size;
    free(block);
}

static int rng(void *fails, uint8_t *bytes, size_t size)
{
    inside = dit();
    while (size--)
        bytes[size] = (uint8_t)rand();
    return *(int *)fails;
}

int main(void)
{
    static uint8_t pk[S_PUBLIC_KEY_BYTES], sk[S_SECRET_KEY_BYTES];
    for (uint64_t before = 0; before <= (uint64_t)has_dit(); before++)
        for (int fails = 0; fails < 2; fails++) {
            if (has_dit())
                __asm__ volatile("msr s3_3_c4_c2_5, %0" : : "r"(before << 24));
            if (s_keypair(pk, sk, rng, &fails) != (fails ? S_ERROR_RANDOM : 0))
                return 1;
            printf("%d%d ", inside, dit());
        }
    return 0;
}
