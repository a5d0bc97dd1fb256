/* libsecp256k1's field functions are static, so this file gives each an external name. */
#include <stdlib.h>
#include <string.h>

#include "../include/secp256k1.h"
#include "assumptions.h"
#include "util.h"

#include "field_impl.h"
#include "int128_impl.h"

#define THEIRS(name) rustsecp256k1_v0_14_##name

void libsecp256k1_mul(void *r, const void *a, const void *b) { THEIRS(fe_mul)(r, a, b); }
void libsecp256k1_sqr(void *r, const void *a) { THEIRS(fe_sqr)(r, a); }
void libsecp256k1_inv(void *r, const void *a) { THEIRS(fe_inv)(r, a); }
int libsecp256k1_sqrt(void *r, const void *a) { return THEIRS(fe_sqrt)(r, a); }

void libsecp256k1_from_bytes(void *r, const unsigned char *little) {
    unsigned char big[32];
    for (int i = 0; i < 32; i++) big[i] = little[31 - i];
    THEIRS(fe_set_b32_mod)(r, big);
}

void libsecp256k1_to_bytes(unsigned char *little, const THEIRS(fe) * a) {
    unsigned char big[32];
    THEIRS(fe) reduced = *a;
    THEIRS(fe_normalize)(&reduced);
    THEIRS(fe_get_b32)(big, &reduced);
    for (int i = 0; i < 32; i++) little[i] = big[31 - i];
}
