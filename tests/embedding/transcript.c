/* Writes all that a KEM or signature scheme with the prefix s makes from a fixed seed. */
#include <stdio.h>

#include HEADER

static int rng(void *ctx, uint8_t *bytes, size_t size)
{
    uint64_t *seed = ctx;
    while (size--)
        *bytes++ = (uint8_t)((*seed = *seed * 6364136223846793005u + 1442695040888963407u) >> 56);
    return 0;
}

int main(void)
{
    static uint8_t pk[S_PUBLIC_KEY_BYTES], sk[S_SECRET_KEY_BYTES];
    uint64_t seed = 1;
    int failed = s_keypair(pk, sk, rng, &seed);
#ifdef S_CIPHERTEXT_BYTES
    static uint8_t out[S_CIPHERTEXT_BYTES + 2 * S_SHARED_SECRET_BYTES];
    uint8_t *sent = out + S_CIPHERTEXT_BYTES, *received = sent + S_SHARED_SECRET_BYTES;
    failed |= s_enc(out, sent, pk, rng, &seed);
    failed |= s_dec(received, out, sk);
#else
    static uint8_t out[S_SIGNATURE_BYTES];
    failed |= s_sign(out, pk, 20, sk, rng, &seed);
    failed |= s_verify(out, pk, 20, pk);
#endif
    fwrite(pk, 1, sizeof pk, stdout);
    fwrite(sk, 1, sizeof sk, stdout);
    fwrite(out, 1, sizeof out, stdout);
    fputs(s_target(), stderr);
    return failed != 0;
}
