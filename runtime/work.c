/* Work space that is too large for the stack, from the embedder's allocator or from malloc. */
#include "runtime.h"

#ifdef USE_MALLOC
#include <stdlib.h>
#endif

enum { ALIGNMENT = 64 };

/* The byte before the work space says how far it lies into the block. */
void *work_alloc(size_t size)
{
    uint8_t *block = ALLOCATE(size + ALIGNMENT);
    if (!block)
        return NULL;
    size_t gap = ALIGNMENT - (uintptr_t)block % ALIGNMENT;
    block[gap - 1] = (uint8_t)gap;
    return block + gap;
}

void work_free(void *work, size_t size)
{
    uint8_t *block = (uint8_t *)work - ((uint8_t *)work)[-1];
    wipe(block, size + ALIGNMENT);
    RELEASE(block, size + ALIGNMENT);
}
