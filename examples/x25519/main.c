/* Prints X25519(SCALAR, POINT), all in hexadecimal. Without a point it prints the public key. */
#include <stdio.h>
#include <string.h>

#include "x25519.h"

static int parse(uint8_t bytes[32], const char *hex)
{
    if (strlen(hex) != 64 || strspn(hex, "0123456789abcdefABCDEF") != 64)
        return 0;
    for (int i = 0; i < 32; i++)
        sscanf(hex + 2 * i, "%2hhx", &bytes[i]);
    return 1;
}

int main(int argc, char **argv)
{
    uint8_t scalar[32], point[32] = {9}, out[32];
    if (argc < 2 || argc > 3 || !parse(scalar, argv[1]) || (argc == 3 && !parse(point, argv[2]))) {
        fputs("usage: x25519 SCALAR [POINT], each 64 hexadecimal digits\n", stderr);
        return 2;
    }
    x25519(out, scalar, point);
    for (int i = 0; i < 32; i++)
        printf("%02x", out[i]);
    putchar('\n');
    return 0;
}
