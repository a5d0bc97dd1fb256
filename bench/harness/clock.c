/* The rate of the core's clock, for a case that the libraries' own programs time. */
#include "timing.h"

int main(void) {
    start(NULL, 0);
    printf("figure ticks_per_cycle %.4f\n", ticks_per_cycle());
}
