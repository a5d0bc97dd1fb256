/* Linked with --wrap=getauxval, this hides the cryptographic extension, as a Raspberry Pi 4 lacks it. */
#include <sys/auxv.h>

unsigned long __real_getauxval(unsigned long);
unsigned long __wrap_getauxval(unsigned long key)
{
    return __real_getauxval(key) & ~(key == AT_HWCAP ? HWCAP_AES | HWCAP_PMULL : 0ul);
}
