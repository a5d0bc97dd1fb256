/* GF(p^n) for a small p against FLINT's fq_nmod: independent calls on arrays that fit the
 * first-level cache. Every round has new inputs, and an inversion sees each of them once.
 */
#include <string.h>

#include "timing.h"

/* FLINT 3 without its headers: a polynomial and a field element are the same six words, and a
 * context is far smaller than this one. */
typedef struct { uint64_t words[6]; } poly;
typedef struct { uint64_t words[256]; } context;
void nmod_poly_init(poly *, unsigned long p);
void nmod_poly_set_coeff_ui(poly *, long i, unsigned long c);
unsigned long nmod_poly_get_coeff_ui(const poly *, long i);
void fq_nmod_ctx_init_modulus(context *, const poly *modulus, const char *variable);
void fq_nmod_init2(poly *, const context *);
void fq_nmod_mul(poly *, const poly *, const poly *, const context *);
void fq_nmod_sqr(poly *, const poly *, const context *);
void fq_nmod_inv(poly *, const poly *, const context *);

enum { US };
static const char *const SIDES[] = {"ours", "FLINT"};
enum { WIDTH = SIZE_ENCODED / DEGREE, COUNT = 32, PASSES = 32, ROUNDS = 1501 };

static context field;
static OURS(elem) a[COUNT], b[COUNT], r[COUNT];
static poly flint_a[COUNT], flint_b[COUNT], flint_r[COUNT];

/* Never zero, which FLINT refuses to invert. */
static void random_element(OURS(elem) *ours, poly *theirs) {
    uint8_t bytes[SIZE_ENCODED];
    for (int i = 0; i < DEGREE; i++) {
        uint32_t c;
        random_fill((uint8_t *)&c, sizeof c);
        c = i ? c % PRIME : 1 + c % (PRIME - 1);
        memcpy(bytes + i * WIDTH, &c, WIDTH);
        nmod_poly_set_coeff_ui(theirs, i, c);
    }
    if (OURS(from_bytes)(ours, bytes) != 0) {
        fprintf(stderr, "from_bytes refused a valid element\n");
        exit(1);
    }
}

static void prepare(int step) {
    (void)step;
    for (int i = 0; i < COUNT; i++) {
        random_element(&a[i], &flint_a[i]);
        random_element(&b[i], &flint_b[i]);
    }
}

static int agrees(int side) {
    (void)side;
    for (int i = 0; i < COUNT; i++) {
        uint8_t bytes[SIZE_ENCODED];
        OURS(to_bytes)(bytes, &r[i]);
        for (int j = 0; j < DEGREE; j++) {
            uint32_t c = 0;
            memcpy(&c, bytes + j * WIDTH, WIDTH);
            if (c != nmod_poly_get_coeff_ui(&flint_r[i], j)) return 0;
        }
    }
    return 1;
}

/* The barrier keeps the compiler from merging passes, should the header define a call inline. */
#define REPEAT(passes, call)                          \
    for (int pass = 0; pass < (passes); pass++) {     \
        for (int i = 0; i < COUNT; i++) call;         \
        __asm__ volatile("" ::: "memory");            \
    }

#ifdef HAVE_MUL
static void run_mul(int side) {
    if (side == US) REPEAT(PASSES, OURS(mul)(&r[i], &a[i], &b[i]))
    else REPEAT(PASSES, fq_nmod_mul(&flint_r[i], &flint_a[i], &flint_b[i], &field))
}
#endif

#ifdef HAVE_SQR
static void run_sqr(int side) {
    if (side == US) REPEAT(PASSES, OURS(sqr)(&r[i], &a[i]))
    else REPEAT(PASSES, fq_nmod_sqr(&flint_r[i], &flint_a[i], &field))
}
#endif

#ifdef HAVE_INV
static void run_inv(int side) {
    if (side == US) REPEAT(1, OURS(inv)(&r[i], &a[i]))
    else REPEAT(1, fq_nmod_inv(&flint_r[i], &flint_a[i], &field))
}
#endif

static void play_arrays(const char *operation, int passes, void (*run)(int)) {
    struct contest arrays = {operation, ROUNDS, 1, passes * COUNT, prepare, run, agrees};
    play(&arrays);
}

int main(void) {
    static const unsigned long terms[][2] = {MODULUS};
    poly modulus;
    nmod_poly_init(&modulus, PRIME);
    for (size_t i = 0; i < sizeof terms / sizeof terms[0]; i++)
        nmod_poly_set_coeff_ui(&modulus, (long)terms[i][0], terms[i][1]);
    fq_nmod_ctx_init_modulus(&field, &modulus, "x");
    for (int i = 0; i < COUNT; i++) {
        fq_nmod_init2(&flint_a[i], &field);
        fq_nmod_init2(&flint_b[i], &field);
        fq_nmod_init2(&flint_r[i], &field);
    }
    start(SIDES, 2);
#ifdef HAVE_MUL
    play_arrays("mul", PASSES, run_mul);
#endif
#ifdef HAVE_SQR
    play_arrays("sqr", PASSES, run_sqr);
#endif
#ifdef HAVE_INV
    play_arrays("inv", 1, run_inv);
#endif
}
