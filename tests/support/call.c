/* Makes one call of a library for emulated_library.py. Standard input has a Request, the bytes of
 * its buffers, and what the rng gives. Standard output gets a Reply and the writable buffers. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { WORD, BUFFER, RNG, MOST_ARGUMENTS = 8 };

static struct Request {
    uint64_t function, size, writable, kinds[MOST_ARGUMENTS], values[MOST_ARGUMENTS];
} request;

static struct Reply {
    uint64_t result, wanted_from_rng;
} reply;

const char *TARGET(void);

/* Each draw is a byte that tells failure, and then the bytes. Past the last, the host must add one. */
static int rng(void *ctx, uint8_t *out, size_t len)
{
    (void)ctx;
    int failure = getchar();
    if (failure == EOF) {
        reply.wanted_from_rng = len + 1;
        fwrite(&reply, sizeof reply, 1, stdout);
        exit(0);
    }
    return fread(out, 1, len, stdin) != len || failure;
}

int main(void)
{
    typedef uint64_t word;
    if (fread(&request, sizeof request, 1, stdin) != 1)
        return 1;
    uint8_t *buffers = aligned_alloc(64, request.size + 64);
    if (fread(buffers, 1, request.size, stdin) != request.size)
        return 1;
    word *a = request.values;
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        a[i] += request.kinds[i] == BUFFER ? (word)buffers : request.kinds[i] == RNG ? (word)rng : 0;
    word (*function)(word, word, word, word, word, word, word, word) = (void *)request.function;
    fputs(TARGET(), stderr);
    reply.result = function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
    fwrite(&reply, sizeof reply, 1, stdout);
    fwrite(buffers, 1, request.writable, stdout);
    return 0;
}
