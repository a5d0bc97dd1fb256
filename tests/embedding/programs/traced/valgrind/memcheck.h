/* Stands in for valgrind's header, so that trace.c learns what the library declassifies. */
#include <stddef.h>
void made_public(const void *bytes, size_t size);
#define VALGRIND_MAKE_MEM_DEFINED(bytes, size) made_public(bytes, size)
