/* Prints the target in use and the digest of a set's results. It is plain C, for any system. */
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))
#define place(size, alignment) malloc(size)
#include "steps.h"

void *test_alloc(size_t size)
{
    return malloc(size);
}

void test_free(void *block, size_t size)
{
    (void)size;
    free(block);
}

int main(void)
{
    uint64_t result = run_all();
#ifdef S_PUBLIC_KEY_BYTES
    /* The system's randomness gives another key each time. */
    for (int i = 0; i < 2; i++) {
        uint64_t before = digest;
        REQUIRE(s_keypair(pk, sk, NULL, NULL) == 0 && send() == 0 && receive() == 0);
        digest = 0, record(pk, PK);
        REQUIRE(digest != before);
    }
#endif
    printf("%s %08lx%08lx\n", s_target(), (unsigned long)(result >> 32), (unsigned long)(uint32_t)result);
    return 0;
}
