/* The embedder's allocator, which each program defines. */
#include <stddef.h>
void *test_alloc(size_t size);
void test_free(void *block, size_t size);
#define S_ALLOC(size) test_alloc(size)
#define S_FREE(block, size) test_free(block, size)
