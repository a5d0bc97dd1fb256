/* Run under valgrind, which reports any branch or address that depends on an undefined byte. */
#include <valgrind/memcheck.h>

#include "sample.h"

int main(void)
{
    static uint8_t bytes[SAMPLE_ENCODED_BYTES], exponent[2];
    static sample_elem a, b;
    uint64_t word = 5;
    VALGRIND_MAKE_MEM_UNDEFINED(bytes, sizeof bytes);
    VALGRIND_MAKE_MEM_UNDEFINED(exponent, sizeof exponent);
    VALGRIND_MAKE_MEM_UNDEFINED(&word, sizeof word);
    volatile int result = sample_from_bytes(&a, bytes);
    sample_from_uint(&b, word);
    sample_add(&a, &a, &b);
    sample_sub(&b, &b, &a);
    sample_neg(&a, &a);
    sample_mul(&a, &a, &b);
    sample_inv(&b, &a);
    sample_gamma(&b, &b, 0);
    sample_pow(&a, &a, exponent, sizeof exponent);
    sample_cswap(&a, &b, (unsigned)word);
    sample_select(&a, &a, &b, (unsigned)word);
    sample_dot(&b, &a, &b, 1);
    result = sample_sqrt(&a, &a);
    result = sample_equal(&a, &b);
    sample_to_bytes(bytes, &a);
    (void)result;
    return 0;
}
