/* The product of GF(p^m) for a large p, against NTL's ZZ_pE and FLINT's fq.
 *
 * The prime and the modulus are read off our library: they follow from -1 and from x^m.
 */
#include <NTL/ZZ_pE.h>
#include <initializer_list>

#include "timing.h"

/* FLINT's wheel has no headers. Its contexts fit these opaque blocks many times over. */
extern "C" {
struct flint_block { long words[256]; };
struct flint_poly { long words[3]; };
void fmpz_set_ui_array(long *, const uint64_t *, long);
void fmpz_get_ui_array(uint64_t *, long, const long *);
void fmpz_mod_ctx_init(flint_block *, const long *);
void fmpz_mod_poly_init(flint_poly *, const flint_block *);
void fmpz_mod_poly_set_coeff_fmpz(flint_poly *, long, const long *, const flint_block *);
void fmpz_poly_set_coeff_fmpz(flint_poly *, long, const long *);
void fmpz_poly_get_coeff_fmpz(long *, const flint_poly *, long);
void fq_ctx_init_modulus(flint_block *, const flint_poly *, const flint_block *, const char *);
void fq_init2(flint_poly *, const flint_block *);
void fq_mul(flint_poly *, const flint_poly *, const flint_poly *, const flint_block *);
}

namespace {

enum { US, NTL_SIDE, FLINT_SIDE };
const char *const SIDES[] = {"ours", "NTL", "FLINT"};
constexpr int WIDTH = SIZE_ENCODED / DEGREE, WORDS = (WIDTH + 7) / 8;
constexpr int COUNT = 2, PASSES = 4, ROUNDS = 151;

struct element {
    OURS(elem) ours;
    NTL::ZZ_pE ntl;
    flint_poly flint;
} *a, *b, *r;
flint_block flint_prime, flint_field;
long scratch;

const long *to_flint(const NTL::ZZ &number) {
    uint64_t words[WORDS];
    NTL::BytesFromZZ((uint8_t *)words, number, sizeof words);
    fmpz_set_ui_array(&scratch, words, WORDS);
    return &scratch;
}

NTL::ZZ coefficient(const OURS(elem) &x, int i) {
    static uint8_t bytes[SIZE_ENCODED];
    if (i == 0) OURS(to_bytes)(bytes, &x); /* callers go up from 0 */
    return NTL::ZZFromBytes(bytes + i * WIDTH, WIDTH);
}

void set_up_peers() {
    static uint8_t bytes[SIZE_ENCODED];
    const uint8_t degree[] = {DEGREE % 256, DEGREE / 256};
    OURS(elem) x;
    OURS(from_uint)(&x, 1);
    OURS(neg)(&x, &x);
    NTL::ZZ prime = coefficient(x, 0) + 1;
    NTL::ZZ_p::init(prime);
    fmpz_mod_ctx_init(&flint_prime, to_flint(prime));

    bytes[WIDTH] = 1;
    if (OURS(from_bytes)(&x, bytes) != 0) exit(1);
    OURS(pow)(&x, &x, degree, sizeof degree);
    OURS(neg)(&x, &x);
    NTL::ZZ_pX modulus;
    flint_poly flint_modulus;
    fmpz_mod_poly_init(&flint_modulus, &flint_prime);
    for (int i = 0; i <= DEGREE; i++) {
        NTL::ZZ c = i < DEGREE ? coefficient(x, i) : NTL::ZZ(1);
        NTL::SetCoeff(modulus, i, NTL::conv<NTL::ZZ_p>(c));
        fmpz_mod_poly_set_coeff_fmpz(&flint_modulus, i, to_flint(c), &flint_prime);
    }
    NTL::ZZ_pE::init(modulus);
    fq_ctx_init_modulus(&flint_field, &flint_modulus, &flint_prime, "x");
}

void randomise(element &x) {
    static uint8_t bytes[SIZE_ENCODED];
    NTL::ZZ_pX polynomial;
    for (int i = 0; i < DEGREE; i++) {
        random_fill(bytes + i * WIDTH, WIDTH);
        NTL::ZZ_p c = NTL::conv<NTL::ZZ_p>(NTL::ZZFromBytes(bytes + i * WIDTH, WIDTH));
        NTL::BytesFromZZ(bytes + i * WIDTH, NTL::rep(c), WIDTH);
        NTL::SetCoeff(polynomial, i, c);
        fmpz_poly_set_coeff_fmpz(&x.flint, i, to_flint(NTL::rep(c)));
    }
    NTL::conv(x.ntl, polynomial);
    if (OURS(from_bytes)(&x.ours, bytes) != 0) exit(1);
}

void prepare(int) {
    for (int i = 0; i < COUNT; i++) {
        randomise(a[i]);
        randomise(b[i]);
    }
}

void run(int side) {
    for (int call = 0; call < PASSES * COUNT; call++) {
        int i = call % COUNT;
        if (side == US) OURS(mul)(&r[i].ours, &a[i].ours, &b[i].ours);
        else if (side == NTL_SIDE) NTL::mul(r[i].ntl, a[i].ntl, b[i].ntl);
        else fq_mul(&r[i].flint, &a[i].flint, &b[i].flint, &flint_field);
    }
}

NTL::ZZ their_coefficient(const element &x, int i, int side) {
    if (side == NTL_SIDE) return NTL::rep(NTL::coeff(NTL::rep(x.ntl), i));
    uint64_t words[WORDS];
    fmpz_poly_get_coeff_fmpz(&scratch, &x.flint, i);
    fmpz_get_ui_array(words, WORDS, &scratch);
    return NTL::ZZFromBytes((uint8_t *)words, sizeof words);
}

int agrees(int side) {
    for (int j = 0; j < COUNT; j++)
        for (int i = 0; i < DEGREE; i++)
            if (coefficient(r[j].ours, i) != their_coefficient(r[j], i, side)) return 0;
    return 1;
}

} // namespace

int main() {
    set_up_peers();
    for (element **array : {&a, &b, &r}) {
        *array = new element[COUNT];
        for (int i = 0; i < COUNT; i++) fq_init2(&(*array)[i].flint, &flint_field);
    }
    start(SIDES, 3);
    contest products = {"mul", ROUNDS, 1, PASSES * COUNT, prepare, run, agrees};
    products.is_rehearsed = 1;
    play(&products);
}
