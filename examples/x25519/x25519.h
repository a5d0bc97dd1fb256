#include <stdint.h>

/* The function X25519 of RFC 7748. The scalar is secret and the point is public. */
void x25519(uint8_t out[32], const uint8_t scalar[32], const uint8_t point[32]);
