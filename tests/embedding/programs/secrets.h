/* Tells valgrind which bytes are secret, for steps.h. */
#include <stddef.h>
#include <stdint.h>
#include <valgrind/memcheck.h>

#define SECRET(bytes, size) ((void)VALGRIND_MAKE_MEM_UNDEFINED(bytes, size))
#define PUBLIC(bytes, size) ((void)VALGRIND_MAKE_MEM_DEFINED(bytes, size))
#define HOLDS_SECRET(bytes, size) (!RUNNING_ON_VALGRIND || is_undefined(bytes, size))

static int is_undefined(const uint8_t *bytes, size_t size)
{
    uint8_t bits = 0;
    while (size-- && !bits)
        (void)VALGRIND_GET_VBITS(bytes + size, &bits, 1);
    return bits != 0;
}
