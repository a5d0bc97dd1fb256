/* Finds the roots of secret polynomials, for valgrind to see any branch or address that depends on
 * them and is not declassified. Also plays the allocator. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/memcheck.h>

#include "sample.h"

static int refuses, blocks;

void *contract_alloc(size_t size)
{
    blocks += !refuses;
    return refuses ? NULL : malloc(size);
}

void contract_free(void *block, size_t size)
{
    for (size_t i = 0; i < size; i++)
        assert(((uint8_t *)block)[i] == 0);
    blocks--;
    free(block);
}

int main(void)
{
    enum { DEGREE = SAMPLE_ROOTS_DEGREE };
    sample_elem *f = malloc((DEGREE + 1) * sizeof *f), *roots = malloc(DEGREE * sizeof *f), a, term;
    uint8_t x[SAMPLE_ENCODED_BYTES] = {0, 1}; /* its first squares are distinct */
    for (int count = 0; count <= 5; count++) {
        for (int i = 0; i <= DEGREE; i++)
            sample_from_uint(&f[i], i == 0);
        assert(sample_from_bytes(&a, x) == 0);
        for (int done = 0; done < count; done++) {
            for (int i = done + 1; i >= 0; i--) {
                sample_mul(&term, &f[i], &a);
                sample_neg(&f[i], &term);
                if (i > 0)
                    sample_add(&f[i], &f[i], &f[i - 1]);
            }
            sample_sqr(&a, &a);
        }
        (void)VALGRIND_MAKE_MEM_UNDEFINED(f, (DEGREE + 1) * sizeof *f);
        assert(sample_roots(roots, f) == count && blocks == 0);
        int same = sample_roots_of_degree(roots, f, 5);
        (void)VALGRIND_MAKE_MEM_DEFINED(&same, sizeof same);
        assert(same == count && blocks == 0);
    }
    refuses = 1;
    assert(sample_roots(roots, f) == SAMPLE_ERROR_MEMORY);
    free(f);
    free(roots);
    return 0;
}
