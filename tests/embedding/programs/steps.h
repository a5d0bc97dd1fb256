/* Calls every function of a set that has the prefix s, on inputs from a fixed seed, and folds the
 * results into a digest. It needs no operating system: the program around it defines
 *
 *   REQUIRE(condition)
 *   SECRET(bytes, size), PUBLIC(bytes, size)   tell valgrind, if it is there
 *   HOLDS_SECRET(bytes, size)                  false if valgrind has lost track of the secrets
 *   place(size, alignment)                     gives a buffer
 *
 * Each interface adds `steps`, which give 0 for success, `place_buffers` and `finish`. */
#include HEADER
#include "allocator.h"

#ifndef SECRET
#define SECRET(bytes, size) ((void)0)
#define PUBLIC(bytes, size) ((void)0)
#define HOLDS_SECRET(bytes, size) 1
#endif

#ifndef PAUSE_TRACE /* trace.c saves the time of stepping through our own loops */
#define PAUSE_TRACE() ((void)0)
#define RESUME_TRACE() ((void)0)
#endif

static uint64_t seed = 1, digest;
static long draws_left = -1;

static int rng(void *ctx, uint8_t *bytes, size_t size)
{
    REQUIRE(ctx == &seed);
    if (draws_left == 0)
        return 7;
    draws_left--;
    PAUSE_TRACE();
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)((seed = seed * 6364136223846793005u + 1442695040888963407u) >> 56);
    RESUME_TRACE();
    SECRET(bytes, size);
    return 0;
}

static void record(const uint8_t *bytes, size_t size)
{
    PUBLIC(bytes, size);
    PAUSE_TRACE();
    for (size_t i = 0; i < size; i++) {
        digest = (digest ^ bytes[i]) * 0x100000001b3u + 1;
        digest ^= digest >> 32;
    }
    RESUME_TRACE();
}

static inline int recorded(int status)
{
    uint8_t low = (uint8_t)status;
    record(&low, 1);
    PUBLIC(&status, sizeof status);
    return status;
}

#if defined(OWN_STEPS)
#include OWN_STEPS
#elif defined(S_PUBLIC_KEY_BYTES)
#include "scheme_steps.h"
#elif defined(S_ENCODED_BYTES)
#include "field_steps.h"
#else
#include "map_steps.h"
#endif
enum { STEPS = sizeof steps / sizeof *steps };

static uint64_t run_all(void)
{
    seed = 1, digest = 0;
    place_buffers();
    for (size_t i = 0; i < STEPS; i++)
        REQUIRE(steps[i]() == 0);
    finish();
    return digest;
}
