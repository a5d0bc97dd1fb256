/* Erasure-codes a file: any 10 of its 14 shards give it back.
 *
 *     shards split FILE PREFIX      writes PREFIX.0 to PREFIX.13
 *     shards join FILE SHARD...     writes FILE, or nothing at all
 *
 * A shard is a header and a block. The first 10 blocks are the file, padded with zeros. The others
 * are what ISA-L's ec_encode_data gives for gf_gen_cauchy1_matrix. The checksums find accidents,
 * not forgeries. The whole file is held in memory.
 */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gf2_8_11d.h"

typedef gf2_8_11d_elem elem;
enum { DATA = 10, PARITY = 4, SHARDS = DATA + PARITY };

/* A header is four little-endian words. The first is the checksum of the rest of the shard. */
enum { CHECKSUM = 0, NUMBER = 8, FILE_SIZE = 16, FILE_CHECKSUM = 24, HEADER = 32 };

static _Noreturn void fail(const char *what, const char *why)
{
    fprintf(stderr, "shards: %s: %s\n", what, why);
    exit(1);
}

/* Gives `size` zero bytes, which the program keeps until it ends. */
static uint8_t *allocate(size_t size)
{
    uint8_t *bytes = calloc(size + 1, 1);
    if (!bytes)
        fail("memory", strerror(errno));
    return bytes;
}

static uint64_t get_word(const uint8_t *at)
{
    uint64_t word = 0;
    for (int i = 7; i >= 0; i--)
        word = word << 8 | at[i];
    return word;
}

static void put_word(uint8_t *at, uint64_t word)
{
    for (int i = 0; i < 8; i++)
        at[i] = (uint8_t)(word >> 8 * i);
}

/* FNV-1a. */
static uint64_t checksum(const uint8_t *bytes, size_t size)
{
    uint64_t sum = 0xcbf29ce484222325u;
    for (size_t i = 0; i < size; i++)
        sum = (sum ^ bytes[i]) * 0x100000001b3u;
    return sum;
}

static uint64_t block_size(uint64_t file_size)
{
    return file_size / DATA + (file_size % DATA != 0);
}

/* Gives the bytes of a file and then DATA zeros, or NULL with errno set. */
static uint8_t *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    uint8_t *bytes = NULL;
    size_t room = 0;
    if (!file)
        return NULL;
    for (*size = 0; *size == room; *size += fread(bytes + *size, 1, room - *size, file))
        if (!(bytes = realloc(bytes, (room = 2 * room + 4096) + DATA)))
            fail(path, "too large for the memory");
    int error = ferror(file) ? errno : 0;
    fclose(file);
    memset(bytes + *size, 0, DATA);
    if (error)
        free(bytes);
    return (errno = error) ? NULL : bytes;
}

/* Writes a file beside `path`, and gives its name. After an error it gives NULL, and leaves none. */
static char *write_draft(const char *path, const uint8_t *bytes, size_t size)
{
    char *draft = (char *)allocate(strlen(path) + 7);
    mode_t mask = umask(0);
    umask(mask);
    int descriptor = mkstemp(strcat(strcpy(draft, path), ".XXXXXX"));
    if (descriptor < 0)
        return NULL;
    FILE *file = fdopen(descriptor, "wb");
    if (file && fwrite(bytes, 1, size, file) == size && !fflush(file) &&
        !fchmod(descriptor, 0666 & ~mask) && !fsync(descriptor) && !fclose(file))
        return draft;
    int error = errno;
    remove(draft);
    errno = error;
    return NULL;
}

/* No file takes its name until all are written. */
static void write_files(int count, char *const *paths, uint8_t *const *contents, size_t size)
{
    char *drafts[SHARDS];
    int written = 0, named = 0;
    while (written < count && (drafts[written] = write_draft(paths[written], contents[written], size)))
        written++;
    while (written == count && named < count && rename(drafts[named], paths[named]) == 0)
        named++;
    int error = errno;
    for (int i = named; i < written; i++)
        remove(drafts[i]);
    if (named < count)
        fail(paths[written < count ? written : named], strerror(error));
}

/* The row that makes a shard from the data: one of the identity, or 1 / (number + column). */
static void make_row(elem row[DATA], unsigned number)
{
    for (unsigned column = 0; column < DATA; column++) {
        uint8_t byte = (uint8_t)(number < DATA ? number == column : number ^ column);
        gf2_8_11d_from_bytes(&row[column], &byte);
        gf2_8_11d_inv(&row[column], &row[column]);
    }
}

static void split(const char *path, const char *prefix)
{
    size_t size;
    uint8_t *file = read_file(path, &size), *shards[SHARDS], *out[PARITY];
    if (!file)
        fail(path, strerror(errno));
    size_t len = block_size(size);
    const uint8_t *in[DATA];
    char *paths[SHARDS];
    elem matrix[PARITY * DATA];
    for (unsigned i = 0; i < SHARDS; i++) {
        shards[i] = allocate(HEADER + len);
        sprintf(paths[i] = (char *)allocate(strlen(prefix) + 3), "%s.%u", prefix, i);
        if (i < DATA) {
            in[i] = memcpy(shards[i] + HEADER, file + i * len, len);
        } else {
            out[i - DATA] = shards[i] + HEADER;
            make_row(matrix + (i - DATA) * DATA, i);
        }
    }
    if (gf2_8_11d_combine(out, PARITY, matrix, in, DATA, len) != 0)
        fail(path, "out of memory");
    uint64_t file_checksum = checksum(file, size);
    for (unsigned i = 0; i < SHARDS; i++) {
        put_word(shards[i] + NUMBER, i);
        put_word(shards[i] + FILE_SIZE, size);
        put_word(shards[i] + FILE_CHECKSUM, file_checksum);
        put_word(shards[i] + CHECKSUM, checksum(shards[i] + NUMBER, HEADER - NUMBER + len));
    }
    write_files(SHARDS, paths, shards, HEADER + len);
}

/* Gives a sound shard, or says why it is passed over. */
static const uint8_t *read_shard(const char *path)
{
    size_t size;
    uint8_t *shard = read_file(path, &size);
    if (shard && size >= HEADER && get_word(shard + NUMBER) < SHARDS &&
        size - HEADER == block_size(get_word(shard + FILE_SIZE)) &&
        get_word(shard + CHECKSUM) == checksum(shard + NUMBER, size - NUMBER))
        return shard;
    fprintf(stderr, "shards: %s is passed over: %s\n", path, shard ? "damaged" : strerror(errno));
    free(shard);
    return NULL;
}

static void join(char *path, int count, char *const *shard_paths)
{
    const uint8_t *shards[SHARDS] = {0}, *first = NULL, *in[DATA];
    for (int i = 0; i < count; i++) {
        const uint8_t *shard = read_shard(shard_paths[i]);
        if (!shard)
            continue;
        first = first ? first : shard;
        if (memcmp(shard + FILE_SIZE, first + FILE_SIZE, HEADER - FILE_SIZE) != 0)
            fail(shard_paths[i], "is of another file than the shards before it");
        shards[get_word(shard + NUMBER)] = shard;
    }

    /* The rows of the shards at hand take the data to them, and so the inverse takes them back. */
    elem matrix[DATA * DATA];
    unsigned found = 0;
    for (unsigned i = 0; i < SHARDS && found < DATA; i++) {
        if (shards[i]) {
            make_row(matrix + found * DATA, i);
            in[found++] = shards[i] + HEADER;
        }
    }
    if (found < DATA) {
        fprintf(stderr, "shards: %s needs %d different sound shards, not %u\n", path, DATA, found);
        exit(1);
    }
    size_t size = get_word(first + FILE_SIZE), len = block_size(size);
    uint8_t *file = allocate(DATA * len), *out[DATA];
    for (unsigned i = 0; i < DATA; i++)
        out[i] = file + i * len;
    if (gf2_8_11d_invert_matrix(matrix, matrix, DATA) != 0 ||
        gf2_8_11d_combine(out, DATA, matrix, in, DATA, len) != 0 ||
        checksum(file, size) != get_word(first + FILE_CHECKSUM))
        fail(path, "could not be rebuilt from these shards");
    write_files(1, &path, &file, size);
}

int main(int argc, char **argv)
{
    if (argc == 4 && strcmp(argv[1], "split") == 0) {
        split(argv[2], argv[3]);
    } else if (argc >= 4 && strcmp(argv[1], "join") == 0) {
        join(argv[2], argc - 3, argv + 3);
    } else {
        fputs("usage: shards split FILE PREFIX\n       shards join FILE SHARD...\n", stderr);
        return 2;
    }
    return 0;
}
