/* Randomness: the caller's source, or the operating system's.
 * The Unix functions are declared here, because the header that has each differs from system to
 * system, and hides it under a strict standard. */
#ifndef _CRT_RAND_S
#define _CRT_RAND_S
#endif
#include "runtime.h"

#if !defined(NO_SYSTEM_RANDOM) && defined(_WIN32)
#include <stdlib.h>

static int system_random(uint8_t *out, size_t len)
{
    for (unsigned word; len--; *out++ = (uint8_t)word)
        if (rand_s(&word))
            return -1;
    return 0;
}
#elif !defined(NO_SYSTEM_RANDOM) && (defined(__APPLE__) || defined(__ANDROID__) || defined(__FreeBSD__) || \
                                     defined(__NetBSD__) || defined(__OpenBSD__) || defined(__DragonFly__))
/* getentropy is private on iOS, and missing before Android 9 and NetBSD 10. */
void arc4random_buf(void *, size_t);

static int system_random(uint8_t *out, size_t len)
{
    arc4random_buf(out, len);
    return 0;
}
#elif !defined(NO_SYSTEM_RANDOM) && (defined(__unix__) || defined(__wasi__))
int getentropy(void *, size_t);

static int system_random(uint8_t *out, size_t len)
{
    for (size_t piece; len; out += piece, len -= piece) {
        piece = len < 256 ? len : 256; /* the most that one call gives */
        if (getentropy(out, piece))
            return -1;
    }
    return 0;
}
#else
static int system_random(uint8_t *out, size_t len)
{
    (void)out;
    (void)len;
    return -1;
}
#endif

int draw_random(int (*rng)(void *, uint8_t *, size_t), void *ctx, uint8_t *out, size_t len)
{
    return rng ? rng(ctx, out, len) : system_random(out, len);
}
