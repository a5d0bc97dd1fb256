/* A 10+4 erasure code against ISA-L's, for each KiB of data.
 *
 * THEIR_ENCODE is ISA-L's function for one vector width, and THEIR_TABLES makes its tables. Those
 * are made once and not timed, while we start from the matrix in every call.
 */
#include <string.h>

#include "timing.h"

void gf_gen_cauchy1_matrix(uint8_t *matrix, int rows, int columns);
void THEIR_TABLES(int columns, int rows, uint8_t *matrix, uint8_t *tables);
void THEIR_ENCODE(int len, int columns, int rows, uint8_t *tables, uint8_t **in, uint8_t **out);

enum { US, DATA = 10, PARITY = 4, LONGEST = 65536, BYTES_IN_A_RUN = 2 * LONGEST, ROUNDS = 301 };
static const char *const SIDES[] = {"ours", "ISA-L"};

static OURS(elem) matrix[PARITY * DATA];
static _Alignas(64) uint8_t tables[32 * PARITY * DATA];
static uint8_t *in[DATA], *out[2][PARITY];
static size_t len;

/* New bytes in one block are enough to tell a stale result from a fresh one. */
static void prepare(int step) {
    (void)step;
    random_fill(in[random_state % DATA], len);
}

static void run(int side) {
    for (size_t done = 0; done < BYTES_IN_A_RUN; done += len) {
        if (side != US) THEIR_ENCODE((int)len, DATA, PARITY, tables, in, out[side]);
        else if (OURS(combine)(out[US], PARITY, matrix, (const uint8_t *const *)in, DATA, len)) exit(1);
    }
}

static int agrees(int side) {
    for (int i = 0; i < PARITY; i++)
        if (memcmp(out[US][i], out[side][i], len) != 0) return 0;
    return 1;
}

/* The blocks start `stride` bytes apart. */
static void play_blocks(const char *operation, size_t length, size_t stride) {
    uint8_t *memory = aligned_alloc(4096, (DATA + 2 * PARITY) * (LONGEST + 4096));
    if (!memory) exit(1);
    len = length;
    random_fill(memory, DATA * stride);
    for (int j = 0; j < DATA; j++) in[j] = memory + j * stride;
    for (int i = 0; i < 2 * PARITY; i++) out[i % 2][i / 2] = memory + (DATA + i) * stride;
    play(&(struct contest){operation, ROUNDS, 1, DATA * BYTES_IN_A_RUN / 1024, prepare, run, agrees});
    free(memory);
}

int main(void) {
    uint8_t code[(DATA + PARITY) * DATA], *parity_rows = code + DATA * DATA;
    gf_gen_cauchy1_matrix(code, DATA + PARITY, DATA);
    THEIR_TABLES(DATA, PARITY, parity_rows, tables);
    for (int i = 0; i < PARITY * DATA; i++) OURS(from_bytes)(&matrix[i], &parity_rows[i]);
    start(SIDES, 2);
    /* Blocks that lie back to back compete for the sets of the cache, and staggered ones do not. */
    play_blocks("combine/4KiB" WIDTH, 4096, 4096);
    play_blocks("combine/4KiB-staggered" WIDTH, 4096, 4096 + 320);
    play_blocks("combine/64KiB" WIDTH, LONGEST, LONGEST);
    play_blocks("combine/64KiB-staggered" WIDTH, LONGEST, LONGEST + 320);
}
