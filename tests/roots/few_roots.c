/* Stands in for find_roots.c, to give P_roots the interface that other families use. */
#include "root_finder.h"

int DRIVER(sample_elem *roots, const sample_elem *f)
{
    static _Alignas(64) uint8_t work[ROOTS_WORK_BYTES];
    memset(work, 0xa5, sizeof work);
    uint64_t count = roots_count(work, (const uint8_t *)f);
#ifdef roots_few
    roots_few((uint8_t *)roots, work, count);
#else
    roots_split((uint8_t *)roots, work, (size_t)count);
#endif
    return (int)count;
}
