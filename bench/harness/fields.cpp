/* GF(2^n) against NTL's GF2E: independent calls on arrays that fit the first-level cache.
 *
 * Every round has new inputs. An inversion sees each of them once, since NTL's branches on its
 * input and would be timed with those branches learnt.
 */
#include <NTL/GF2E.h>
#include <string.h>

#include "timing.h"

namespace {

enum { US };
const char *const SIDES[] = {"ours", "NTL"};
constexpr int EXPONENTS[] = {MODULUS};
constexpr int DEGREE = EXPONENTS[0], BYTES = (DEGREE + 7) / 8;
constexpr int FEW = 64, MANY = 256, PASSES = 64, ROUNDS = 3001;
static_assert(BYTES == SIZE_ENCODED, "the library is for another field");

OURS(elem) a[MANY], b[MANY], r[MANY];
NTL::GF2E *ntl_a, *ntl_b, *ntl_r;

void random_element(OURS(elem) &ours, NTL::GF2E &theirs) {
    uint8_t bytes[BYTES];
    do {
        random_fill(bytes, BYTES);
        bytes[BYTES - 1] &= 0xff >> (8 * BYTES - DEGREE);
        NTL::conv(theirs, NTL::GF2XFromBytes(bytes, BYTES));
    } while (NTL::IsZero(theirs));
    if (OURS(from_bytes)(&ours, bytes) != 0) {
        fprintf(stderr, "from_bytes refused a valid element\n");
        exit(1);
    }
}

template <int COUNT> void prepare(int) {
    for (int i = 0; i < COUNT; i++) {
        random_element(a[i], ntl_a[i]);
        random_element(b[i], ntl_b[i]);
    }
}

template <int COUNT> int agrees(int) {
    for (int i = 0; i < COUNT; i++) {
        uint8_t ours[BYTES], theirs[BYTES];
        OURS(to_bytes)(ours, &r[i]);
        NTL::BytesFromGF2X(theirs, NTL::rep(ntl_r[i]), BYTES);
        if (memcmp(ours, theirs, BYTES) != 0) return 0;
    }
    return 1;
}

/* The barrier keeps the compiler from merging passes, should the header define a call inline. */
template <typename Call> void repeat(int passes, int count, Call call) {
    for (int pass = 0; pass < passes; pass++) {
        for (int i = 0; i < count; i++) call(i);
        __asm__ volatile("" ::: "memory");
    }
}

template <int COUNT> void play_arrays(const char *operation, int passes, void (*run)(int)) {
    contest arrays = {operation, ROUNDS, 1, passes * COUNT, prepare<COUNT>, run, agrees<COUNT>};
    play(&arrays);
}

} // namespace

int main() {
    NTL::GF2X modulus;
    for (int exponent : EXPONENTS) NTL::SetCoeff(modulus, exponent);
    NTL::GF2E::init(modulus);
    ntl_a = new NTL::GF2E[MANY];
    ntl_b = new NTL::GF2E[MANY];
    ntl_r = new NTL::GF2E[MANY];
    start(SIDES, 2);

#ifdef HAVE_MUL
    play_arrays<FEW>("mul", PASSES, [](int side) {
        if (side == US) repeat(PASSES, FEW, [](int i) { OURS(mul)(&r[i], &a[i], &b[i]); });
        else repeat(PASSES, FEW, [](int i) { NTL::mul(ntl_r[i], ntl_a[i], ntl_b[i]); });
    });
#endif
#ifdef HAVE_SQR
    play_arrays<FEW>("sqr", PASSES, [](int side) {
        if (side == US) repeat(PASSES, FEW, [](int i) { OURS(sqr)(&r[i], &a[i]); });
        else repeat(PASSES, FEW, [](int i) { NTL::sqr(ntl_r[i], ntl_a[i]); });
    });
#endif
#ifdef HAVE_INV
    play_arrays<FEW>("inv", 1, [](int side) {
        if (side == US) repeat(1, FEW, [](int i) { OURS(inv)(&r[i], &a[i]); });
        else repeat(1, FEW, [](int i) { NTL::inv(ntl_r[i], ntl_a[i]); });
    });
#endif
#ifdef HAVE_MUL_MANY
    play_arrays<MANY>("mul_many", PASSES, [](int side) {
        if (side == US) repeat(PASSES, 1, [](int) { OURS(mul_many)(r, a, b, MANY); });
        else repeat(PASSES, MANY, [](int i) { NTL::mul(ntl_r[i], ntl_a[i], ntl_b[i]); });
    });
#endif
}
