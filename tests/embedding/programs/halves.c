/* Compares the shifts and products that words.h makes of halves with the compiler's own. */
#include "src/runtime/words.h"

int main(void)
{
    uint64_t words[40] = {0, 1, 0xffff, 0x10000, 0xffffffff, 0x100000000, UINT64_C(1) << 63, UINT64_MAX};
    for (size_t i = 8; i < 40; i++)
        words[i] = words[i - 1] * 6364136223846793005u + 1442695040888963407u;
    for (size_t i = 0; i < 40; i++) {
        uint64_t a = words[i];
        for (uint64_t count = 0; count < 64; count++)
            if (SHIFT_LEFT(a, count) != a << count || SHIFT_RIGHT(a, count) != a >> count)
                return 1;
        for (size_t j = 0; j < 40; j++) {
            uint64_t b = words[j];
            if (LOW_PRODUCT(a, b) != a * b)
                return 2;
            if (HALF_PRODUCT((uint32_t)a, (uint32_t)b) != (a & 0xffffffff) * (b & 0xffffffff))
                return 3;
        }
    }
    return 0;
}
