/* Alice publishes a key, Bob sends her a ciphertext, and both then hold the same secret. */
#include <stdio.h>
#include <string.h>

#include "kem.h"

int main(void)
{
    static uint8_t pk[KEM_PUBLIC_KEY_BYTES], sk[KEM_SECRET_KEY_BYTES];
    uint8_t ct[KEM_CIPHERTEXT_BYTES], alice[KEM_SHARED_SECRET_BYTES], bob[KEM_SHARED_SECRET_BYTES];

    int status = kem_keypair(pk, sk, NULL, NULL); /* NULL: the system's randomness */
    if (status == 0)
        status = kem_enc(ct, bob, pk, NULL, NULL);
    if (status == 0)
        status = kem_dec(alice, ct, sk);
    if (status != 0) {
        fprintf(stderr, "error %d; see kem.h\n", status);
        return 1;
    }

    int agree = memcmp(alice, bob, sizeof alice) == 0;
    printf("the secrets %s, on target %s\n", agree ? "agree" : "differ", kem_target());
    return !agree;
}
