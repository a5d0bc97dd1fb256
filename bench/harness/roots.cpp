/* The roots of random dense polynomials over GF(2^n), against NTL's GF2EX.
 *
 * NTL has no one call for this. It makes the polynomial monic, takes X^(2^n) by FrobeniusMap, which
 * picks between squaring and composition, then a gcd, then FindRoots. Sorting is not timed for it.
 */
#include <NTL/GF2EXFactoring.h>

#include <algorithm>
#include <vector>

#include "timing.h"

namespace {

enum { US };
const char *const SIDES[] = {"ours", "NTL"};
constexpr int EXPONENTS[] = {MODULUS};
constexpr int BITS = EXPONENTS[0], BYTES = (BITS + 7) / 8;
static_assert(BYTES == SIZE_ENCODED, "the library is for another field");

using Encoding = std::vector<uint8_t>;

OURS(elem) f[DEGREE + 1], roots[DEGREE];
int count;
NTL::GF2EX *ntl_f;
NTL::vec_GF2E *ntl_roots;

void prepare(int) {
    for (int i = 0; i <= DEGREE; i++) {
        uint8_t bytes[BYTES];
        random_fill(bytes, BYTES);
        bytes[BYTES - 1] &= 0xff >> (8 * BYTES - BITS);
        OURS(from_bytes)(&f[i], bytes);
        NTL::SetCoeff(*ntl_f, i, NTL::conv<NTL::GF2E>(NTL::GF2XFromBytes(bytes, BYTES)));
    }
}

void run(int side) {
    if (side == US) {
        count = OURS(roots)(roots, f);
        return;
    }
    NTL::GF2EX monic = *ntl_f, power, x, common;
    NTL::MakeMonic(monic);
    NTL::FrobeniusMap(power, NTL::GF2EXModulus(monic));
    NTL::SetX(x);
    NTL::GCD(common, monic, power - x);
    NTL::FindRoots(*ntl_roots, common);
}

int agrees(int) {
    std::vector<Encoding> ours(std::max(count, 0), Encoding(BYTES));
    std::vector<Encoding> theirs(ntl_roots->length(), Encoding(BYTES));
    for (size_t i = 0; i < ours.size(); i++) OURS(to_bytes)(ours[i].data(), &roots[i]);
    for (size_t i = 0; i < theirs.size(); i++)
        NTL::BytesFromGF2X(theirs[i].data(), NTL::rep((*ntl_roots)[i]), BYTES);
    return count >= 0 && std::is_permutation(ours.begin(), ours.end(), theirs.begin(), theirs.end());
}

} // namespace

int main() {
    NTL::GF2X modulus;
    for (int exponent : EXPONENTS) NTL::SetCoeff(modulus, exponent);
    NTL::GF2E::init(modulus);
    ntl_f = new NTL::GF2EX;
    ntl_roots = new NTL::vec_GF2E;
    start(SIDES, 2);
    contest polynomials = {"roots", ROUNDS, STEPS, 1, prepare, run, agrees};
    play(&polynomials);
}
