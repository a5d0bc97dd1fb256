/* Wiping the dead stack. */
#include "runtime.h"

NOINLINE int wipe_below(size_t size, int status)
{
    uint8_t dead[MOST_STACK_WIPED];
    wipe(dead + (sizeof dead - size), size);
    return status;
}
