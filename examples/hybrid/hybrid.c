/* Encrypts files to a public key of a KEM and X25519, with libsodium's stream for the contents.
 *
 * A key file is the KEM's key, then X25519's. A sealed file is the KEM ciphertext, a new X25519
 * public key, the stream's header, then chunks of 64 KiB of plaintext with 17 bytes added to each.
 * The last chunk is shorter and is marked as the last, so a file that is changed, cut off or
 * extended does not open. `combine_secrets` gives the stream's key.
 *
 * Older keys and files have no parts for X25519, and the KEM's secret is the stream's key. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include KEM_HEADER /* a set generated with --prefix kem */
#ifdef OLD_HEADER
#include OLD_HEADER /* another, with --prefix old */
#endif

#define STREAM(name) crypto_secretstream_xchacha20poly1305_##name
enum { CHUNK = 65536, CURVE_BYTES = crypto_scalarmult_BYTES };
typedef enum { PUBLIC, SECRET } Kind;

/* The size of a key file tells its format. New keys have the first. */
static const struct format {
    size_t key_bytes[2], ct_bytes, curve_bytes;
    int (*enc)(uint8_t *ct, uint8_t *ss, const uint8_t *pk, kem_rng rng, void *ctx);
    int (*dec)(uint8_t *ss, const uint8_t *ct, const uint8_t *sk);
} formats[] = {
    {{KEM_PUBLIC_KEY_BYTES, KEM_SECRET_KEY_BYTES}, KEM_CIPHERTEXT_BYTES, CURVE_BYTES, kem_enc, kem_dec},
    {{KEM_PUBLIC_KEY_BYTES, KEM_SECRET_KEY_BYTES}, KEM_CIPHERTEXT_BYTES, 0, kem_enc, kem_dec},
#ifdef OLD_HEADER
    {{OLD_PUBLIC_KEY_BYTES, OLD_SECRET_KEY_BYTES}, OLD_CIPHERTEXT_BYTES, 0, old_enc, old_dec},
#else
#define OLD_PUBLIC_KEY_BYTES 0
#define OLD_SECRET_KEY_BYTES 0
#define OLD_CIPHERTEXT_BYTES 0
#endif
}, *format = formats;

/* This is room for the object in any format. */
#define ROOM(what) (KEM_##what##_BYTES + OLD_##what##_BYTES + CURVE_BYTES)

static uint8_t pk[ROOM(PUBLIC_KEY)], ct[ROOM(CIPHERTEXT)];
static uint8_t header[STREAM(HEADERBYTES)], sealed[CHUNK + STREAM(ABYTES)];
static struct {
    uint8_t sk[ROOM(SECRET_KEY)], key[KEM_SHARED_SECRET_BYTES], plain[CHUNK];
    uint8_t scalar[CURVE_BYTES], point[CURVE_BYTES];
    crypto_generichash_state hash;
    STREAM(state) stream;
} secret;

/* Output goes to this file first, and gets its real name only when it is complete. */
static char partial[4096];

static void clean_up(void)
{
    sodium_memzero(&secret, sizeof secret);
    if (partial[0])
        unlink(partial);
    partial[0] = 0;
}

static void fail(const char *path, const char *reason)
{
    fprintf(stderr, "hybrid: %s: %s\n", path, reason);
    exit(1);
}

static FILE *open_input(const char *path)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        fail(path, strerror(errno));
    return file;
}

static size_t read_some(FILE *file, const char *path, uint8_t *bytes, size_t size)
{
    size_t got = fread(bytes, 1, size, file);
    if (ferror(file))
        fail(path, strerror(errno));
    return got;
}

/* Reads pk or secret.sk, and sets `format`. */
static void read_key(const char *path, Kind kind)
{
    FILE *file = open_input(path);
    size_t size = kind == PUBLIC ? read_some(file, path, pk, sizeof pk)
                                 : read_some(file, path, secret.sk, sizeof secret.sk);
    int is_whole = getc(file) == EOF;
    fclose(file);
    for (format = formats; format < formats + sizeof formats / sizeof *formats; format++)
        if (is_whole && size == format->key_bytes[kind] + format->curve_bytes)
            return;
    fail(path, "not the right kind of key for this parameter set");
}

static void require_new(const char *path)
{
    if (access(path, F_OK) == 0)
        fail(path, "exists already; remove it or choose another name");
}

static FILE *start_output(const char *path)
{
    char name[sizeof partial];
    require_new(path);
    if (snprintf(name, sizeof name, "%s.XXXXXX", path) >= (int)sizeof name)
        fail(path, "the name is too long");
    int descriptor = mkstemp(name); /* readable by its owner alone */
    if (descriptor < 0)
        fail(path, strerror(errno));
    strcpy(partial, name);
    FILE *file = fdopen(descriptor, "wb");
    if (!file)
        fail(path, strerror(errno));
    return file;
}

static void write_all(FILE *file, const char *path, const uint8_t *bytes, size_t size)
{
    if (fwrite(bytes, 1, size, file) != size)
        fail(path, strerror(errno));
}

static void finish_output(FILE *file, const char *path)
{
    if (fclose(file) != 0 || link(partial, path) != 0) /* unlike rename, link replaces nothing */
        fail(path, strerror(errno));
    unlink(partial);
    partial[0] = 0;
}

static void write_key(const char *path, const uint8_t *key, size_t size)
{
    FILE *file = start_output(path);
    write_all(file, path, key, size);
    finish_output(file, path);
}

static void make_keys(const char *public_path, const char *secret_path)
{
    require_new(public_path);
    if (kem_keypair(pk, secret.sk, NULL, NULL) != 0)
        fail(secret_path, "no memory or no randomness");
    crypto_box_keypair(pk + KEM_PUBLIC_KEY_BYTES, secret.sk + KEM_SECRET_KEY_BYTES); /* X25519 */
    write_key(secret_path, secret.sk, KEM_SECRET_KEY_BYTES + CURVE_BYTES);
    write_key(public_path, pk, KEM_PUBLIC_KEY_BYTES + CURVE_BYTES);
}

/* Replaces the KEM's secret by BLAKE2b of both secrets, both ciphertexts and the recipient's X25519
 * public key. It fails if the other side's point has a small order. */
static int combine_secrets(const uint8_t *scalar, const uint8_t *other, const uint8_t *recipient)
{
    static const uint8_t label[] = "fieldsmith hybrid example: KEM and X25519";
    if (crypto_scalarmult(secret.point, scalar, other) != 0)
        return -1;
    crypto_generichash_init(&secret.hash, NULL, 0, sizeof secret.key);
    crypto_generichash_update(&secret.hash, label, sizeof label);
    crypto_generichash_update(&secret.hash, secret.key, sizeof secret.key);
    crypto_generichash_update(&secret.hash, secret.point, CURVE_BYTES);
    crypto_generichash_update(&secret.hash, ct, format->ct_bytes + CURVE_BYTES);
    crypto_generichash_update(&secret.hash, recipient, CURVE_BYTES);
    return crypto_generichash_final(&secret.hash, secret.key, sizeof secret.key);
}

/* Makes ct and the stream's key from pk, and gives 0 for success. */
static int send_key(void)
{
    const uint8_t *recipient = pk + format->key_bytes[PUBLIC];
    int status = format->enc(ct, secret.key, pk, NULL, NULL);
    if (status != 0 || !format->curve_bytes)
        return status;
    crypto_box_keypair(ct + format->ct_bytes, secret.scalar);
    return combine_secrets(secret.scalar, recipient, recipient);
}

/* Finds the stream's key from ct and the secret key, and gives 0 for success. */
static int receive_key(void)
{
    const uint8_t *scalar = secret.sk + format->key_bytes[SECRET];
    uint8_t recipient[CURVE_BYTES];
    int status = format->dec(secret.key, ct, secret.sk);
    if (status != 0 || !format->curve_bytes)
        return status;
    crypto_scalarmult_base(recipient, scalar);
    return combine_secrets(scalar, ct + format->ct_bytes, recipient);
}

static void encrypt_file(const char *key_path, const char *from, const char *to)
{
    read_key(key_path, PUBLIC);
    if (send_key() != 0)
        fail(key_path, "the key is malformed, or there is no memory or no randomness");
    FILE *in = open_input(from), *out = start_output(to);
    STREAM(init_push)(&secret.stream, header, secret.key);
    write_all(out, to, ct, format->ct_bytes + format->curve_bytes);
    write_all(out, to, header, sizeof header);
    for (size_t size = CHUNK; size == CHUNK;) {
        size = read_some(in, from, secret.plain, CHUNK);
        unsigned char tag = size < CHUNK ? STREAM(TAG_FINAL) : STREAM(TAG_MESSAGE);
        STREAM(push)(&secret.stream, sealed, NULL, secret.plain, size, NULL, 0, tag);
        write_all(out, to, sealed, size + STREAM(ABYTES));
    }
    fclose(in);
    finish_output(out, to);
}

/* Checks a whole sealed file, and writes its plaintext unless `out` is NULL. */
static void unseal(FILE *in, const char *from, FILE *out, const char *to)
{
    static const char refused[] = "changed, cut off, or not for this key";
    size_t ct_bytes = format->ct_bytes + format->curve_bytes;
    if (fseek(in, 0, SEEK_SET) != 0)
        fail(from, "must be a regular file");
    if (read_some(in, from, ct, ct_bytes) != ct_bytes ||
        read_some(in, from, header, sizeof header) != sizeof header ||
        receive_key() != 0 ||
        STREAM(init_pull)(&secret.stream, header, secret.key) != 0)
        fail(from, refused);
    for (unsigned char tag = STREAM(TAG_MESSAGE); tag != STREAM(TAG_FINAL);) {
        unsigned long long size;
        size_t got = read_some(in, from, sealed, sizeof sealed);
        if (STREAM(pull)(&secret.stream, secret.plain, &size, &tag, sealed, got, NULL, 0) != 0)
            fail(from, refused);
        if (out)
            write_all(out, to, secret.plain, (size_t)size);
    }
    if (getc(in) != EOF)
        fail(from, refused);
}

/* The first pass writes nothing, so no plaintext of a bad file ever reaches the disk. */
static void decrypt_file(const char *key_path, const char *from, const char *to)
{
    read_key(key_path, SECRET);
    FILE *in = open_input(from);
    unseal(in, from, NULL, to);
    FILE *out = start_output(to);
    unseal(in, from, out, to);
    fclose(in);
    finish_output(out, to);
}

int main(int count, char **words)
{
    if (sodium_init() < 0 || atexit(clean_up) != 0)
        fail("libsodium", "cannot start");
    if (count == 4 && strcmp(words[1], "keygen") == 0)
        make_keys(words[2], words[3]);
    else if (count == 5 && strcmp(words[1], "encrypt") == 0)
        encrypt_file(words[2], words[3], words[4]);
    else if (count == 5 && strcmp(words[1], "decrypt") == 0)
        decrypt_file(words[2], words[3], words[4]);
    else {
        fputs("usage: hybrid keygen PUBLIC_KEY SECRET_KEY\n"
              "       hybrid encrypt PUBLIC_KEY FILE SEALED_FILE\n"
              "       hybrid decrypt SECRET_KEY SEALED_FILE FILE\n", stderr);
        return 2;
    }
    return 0;
}
