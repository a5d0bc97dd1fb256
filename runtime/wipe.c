/* Wiping the dead stack. */
#include "runtime.h"

NOINLINE void wipe_stack(void)
{
    uint8_t dead[KERNEL_STACK_BYTES];
    wipe(dead, sizeof dead);
}
