/* X25519, whose arithmetic is the one formula of curve25519.toml. */
#include "x25519.h"

#include <string.h>

#include "curve25519.h"

/* The formula's inputs. The first four are its outputs too. */
enum { X2, Z2, X3, Z3, X1, X, Z, VALUES };

/* The RFC ignores the top bit, and takes the rest modulo p. */
static void decode_point(curve25519_elem *u, const uint8_t point[32])
{
    uint8_t bytes[32];
    memcpy(bytes, point, 32);
    bytes[31] &= 0x7f;
    if (curve25519_from_bytes(u, bytes) != 0)
        curve25519_from_uint(u, bytes[0] - 0xedu); /* it is p plus this */
}

/* Bit i of the scalar, after clamping. */
static unsigned scalar_bit(const uint8_t scalar[32], int i)
{
    return i == 254 ? 1 : i < 3 ? 0 : (scalar[i / 8] >> (i % 8)) & 1;
}

void x25519(uint8_t out[32], const uint8_t scalar[32], const uint8_t point[32])
{
    curve25519_elem v[VALUES];
    decode_point(&v[X1], point);
    v[X3] = v[X1];
    curve25519_from_uint(&v[X2], 1);
    curve25519_from_uint(&v[Z2], 0);
    curve25519_from_uint(&v[Z3], 1);

    /* The sum is the same for the points in either order, so they are never swapped: the step
     * doubles a copy of the right one. The lowest bit is 0, so the result is the last double. */
    unsigned swapped = 0;
    for (int i = 254; i >= 0; i--) {
        unsigned bit = scalar_bit(scalar, i);
        curve25519_select(&v[X], &v[X2], &v[X3], swapped ^ bit);
        curve25519_select(&v[Z], &v[Z2], &v[Z3], swapped ^ bit);
        swapped = bit;
        curve25519_ladder_step(v, v);
    }

    curve25519_inv(&v[Z2], &v[Z2]);
    curve25519_mul(&v[X2], &v[X2], &v[Z2]);
    curve25519_to_bytes(out, &v[X2]);

    volatile uint8_t *wiped = (volatile uint8_t *)v;
    for (size_t i = 0; i < sizeof v; i++)
        wiped[i] = 0;
}
