# Read after an output's Makefile. Parsing the intrinsics' header takes ten times as long as
# compiling a typical kernel, so a test build parses it once.
INTRINSIC_FILES := $(shell grep -lE '<(immintrin|arm_neon)\.h>' $(filter-out $(addsuffix .c,$(basename $(ASSEMBLY))),$(SOURCES)))

ifneq ($(word 4,$(INTRINSIC_FILES)),)
INTRINSIC_OBJECTS := $(INTRINSIC_FILES:src/%=build/%.o)
$(INTRINSIC_OBJECTS): private DEFINES += -include build/intrinsics.h
$(INTRINSIC_OBJECTS): build/intrinsics.h.gch

build/intrinsics.h.gch: build/settings
	printf '%s\n' '#ifdef __x86_64__' '#include <immintrin.h>' '#elif defined(__aarch64__)' \
	    '#include <arm_neon.h>' '#endif' 'typedef int never_empty;' > build/intrinsics.h
	$(CC) -std=c11 $(SYSTEM_FLAGS) $(SECTIONS) $(CFLAGS) -x c-header -c -o $@ build/intrinsics.h

.INTERMEDIATE: build/intrinsics.h.gch
endif
