/* The steps of a KEM or a signature scheme. They leave nothing of their own on the stack. */
#ifdef S_CIPHERTEXT_BYTES
enum { OUT = S_CIPHERTEXT_BYTES, SHARED = S_SHARED_SECRET_BYTES };
#else
enum { OUT = S_SIGNATURE_BYTES, SHARED = 32 };
#endif
#ifndef BATCH
#define BATCH 0 /* how many ciphertexts go through dec_many */
#endif
enum { PK = S_PUBLIC_KEY_BYTES, SK = S_SECRET_KEY_BYTES };

/* `out` is the ciphertext or signature; `secret` the shared secret or the message. */
static uint8_t *pk, *sk, *out, *secret, *again, *outs, *secrets;

static void place_buffers(void)
{
    pk = place(PK, 1), sk = place(SK, 1), out = place(OUT, 1);
    secret = place(SHARED, 1), again = place(SHARED, 1);
    outs = place(BATCH * OUT, 1), secrets = place(BATCH * SHARED, 1);
    for (size_t i = 0; i < SHARED; i++)
        secret[i] = 0;
}

static int make_keys(void)
{
    int status = s_keypair(pk, sk, rng, &seed);
    REQUIRE(status || HOLDS_SECRET(sk, SK));
    PUBLIC(pk, PK);
    SECRET(sk, SK);
    return status;
}

#ifdef S_CIPHERTEXT_BYTES
static int differs(const uint8_t *received)
{
    volatile uint8_t any = 0; /* or clang -O3 loads all the bytes first, and spills them */
    REQUIRE(HOLDS_SECRET(received, SHARED));
    PUBLIC(received, SHARED);
    for (size_t i = 0; i < SHARED; i++)
        any |= ((const volatile uint8_t *)received)[i] ^ secret[i];
    return any != 0;
}

static int send(void)
{
    int status = s_enc(out, secret, pk, rng, &seed);
    REQUIRE(status || HOLDS_SECRET(secret, SHARED));
    PUBLIC(out, OUT);
    PUBLIC(secret, SHARED);
    return status;
}

static int receive(void)
{
    int status = s_dec(again, out, sk);
    return status ? status : differs(again);
}
#else
static int send(void)
{
    int status = s_sign(out, secret, SHARED, sk, rng, &seed);
    PUBLIC(out, OUT);
    return status;
}

static int receive(void)
{
    return s_verify(out, secret, SHARED, pk);
}
#endif

#if BATCH
static int receive_many(void)
{
    for (size_t i = 0; i < BATCH * OUT; i++)
        outs[i] = out[i % OUT];
    int status = s_dec_many(secrets, outs, BATCH, sk);
    return status ? status : differs(secrets) | differs(secrets + (BATCH - 1) * SHARED);
}

static int (*const steps[])(void) = {make_keys, send, receive, receive_many};
#else
static int (*const steps[])(void) = {make_keys, send, receive};
#endif

/* A rejection may take another path. */
static void finish(void)
{
    record(out, OUT);
    out[0] ^= 1;
    REQUIRE(recorded(receive()) != 0);
    out[0] ^= 1;
    record(pk, PK), record(sk, SK), record(secret, SHARED), record(secrets, BATCH * SHARED);
}
