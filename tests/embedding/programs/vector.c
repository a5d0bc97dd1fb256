/* The first published vector of a KEM: `vector N` makes it with buffers at the offsets below N, and
 * writes pk, sk, ct and ss to the file `made` each time. The file `draws` has what the rng gives. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include HEADER
#include "allocator.h"

void *test_alloc(size_t size)
{
    return malloc(size);
}

void test_free(void *block, size_t size)
{
    (void)size;
    free(block);
}

static int rng(void *draws, uint8_t *out, size_t len)
{
    return fread(out, 1, len, draws) != len;
}

int main(int count, char **words)
{
    enum { PK, SK, CT, SS, AGAIN, BUFFERS };
    static const size_t sizes[] = {S_PUBLIC_KEY_BYTES, S_SECRET_KEY_BYTES, S_CIPHERTEXT_BYTES,
                                   S_SHARED_SECRET_BYTES, S_SHARED_SECRET_BYTES};
    FILE *draws = fopen("draws", "rb"), *out = fopen("made", "wb");
    for (int offset = 0; count == 2 && offset < atoi(words[1]); offset++) {
        uint8_t *at[BUFFERS];
        for (int i = 0; i < BUFFERS; i++)
            at[i] = (uint8_t *)malloc(sizes[i] + (size_t)offset) + offset;
        rewind(draws);
        if (s_keypair(at[PK], at[SK], rng, draws) || s_enc(at[CT], at[SS], at[PK], rng, draws) ||
            s_dec(at[AGAIN], at[CT], at[SK]) || memcmp(at[SS], at[AGAIN], sizes[SS]))
            return 1;
        for (int i = 0; i < BUFFERS; i++) {
            fwrite(at[i], 1, i == AGAIN ? 0 : sizes[i], out);
            free(at[i] - offset);
        }
    }
    puts(s_target());
    return fclose(draws) || fclose(out);
}
