/* Linear algebra over GF(p), for p below 256, against FLINT's nmod_mat. Every round has new
 * systems, all of them regular. */
#include <string.h>

#include "timing.h"

/* FLINT 3 without its headers: a matrix is smaller than this. */
typedef struct { uint64_t words[16]; } matrix;
void nmod_mat_init(matrix *, long rows, long columns, unsigned long p);
void nmod_mat_set_entry(matrix *, long i, long j, unsigned long x);
long nmod_mat_rank(const matrix *);
int nmod_mat_solve_vec(unsigned long *x, const matrix *a, const unsigned long *b);
void nmod_mat_mul_nmod_vec(unsigned long *r, const matrix *a, const unsigned long *x, long len);

enum { US };
static const char *const SIDES[] = {"ours", "FLINT"};
enum { COUNT = 8, PASSES = 4, ROUNDS = 3001 };

static uint8_t a[COUNT][ORDER * ORDER], b[COUNT][ORDER], r[COUNT][ORDER];
static matrix flint_a[COUNT];
static unsigned long flint_b[COUNT][ORDER], flint_r[COUNT][ORDER];

static uint8_t random_digit(void) {
    uint32_t word;
    random_fill((uint8_t *)&word, sizeof word);
    return (uint8_t)(word % PRIME);
}

static void prepare(int step) {
    (void)step;
    for (int i = 0; i < COUNT; i++) {
        do
            for (int at = 0; at < ORDER * ORDER; at++)
                nmod_mat_set_entry(&flint_a[i], at / ORDER, at % ORDER, a[i][at] = random_digit());
        while (nmod_mat_rank(&flint_a[i]) < ORDER);
        for (int j = 0; j < ORDER; j++) flint_b[i][j] = b[i][j] = random_digit();
    }
}

static int agrees(int side) {
    (void)side;
    for (int i = 0; i < COUNT; i++)
        for (int j = 0; j < ORDER; j++)
            if (r[i][j] != flint_r[i][j]) return 0;
    return 1;
}

#define REPEAT(call)                          \
    for (int pass = 0; pass < PASSES; pass++) \
        for (int i = 0; i < COUNT; i++) call;

#ifdef HAVE_SOLVE
static void run_solve(int side) {
    if (side == US) REPEAT(OURS(solve)(r[i], a[i], b[i]))
    else REPEAT(nmod_mat_solve_vec(flint_r[i], &flint_a[i], flint_b[i]))
}
#endif

#ifdef HAVE_MATRIX_VECTOR
static void run_product(int side) {
    if (side == US) REPEAT(OURS(matrix_vector)(r[i], a[i], b[i]))
    else REPEAT(nmod_mat_mul_nmod_vec(flint_r[i], &flint_a[i], flint_b[i], ORDER))
}
#endif

static void play_systems(const char *operation, void (*run)(int)) {
    struct contest systems = {operation, ROUNDS, 1, PASSES * COUNT, prepare, run, agrees};
    play(&systems);
}

int main(void) {
    for (int i = 0; i < COUNT; i++) nmod_mat_init(&flint_a[i], ORDER, ORDER, PRIME);
    start(SIDES, 2);
#ifdef HAVE_SOLVE
    play_systems("solve", run_solve);
#endif
#ifdef HAVE_MATRIX_VECTOR
    play_systems("matrix_vector", run_product);
#endif
}
