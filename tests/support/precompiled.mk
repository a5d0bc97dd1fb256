# Read after an output's Makefile. Parsing the intrinsics' header takes ten times as long as
# compiling a typical kernel, so a run of the tests parses it once for each compiler and its flags.
# conftest.py makes the folder PRECOMPILED, with intrinsics.h in it.
INTRINSIC_FILES := $(shell grep -lE '<(immintrin|arm_neon)\.h>' $(filter-out $(addsuffix .c,$(basename $(ASSEMBLY))),$(SOURCES)))

ifneq ($(and $(PRECOMPILED),$(word 2,$(INTRINSIC_FILES))),)
PRECOMPILE := $(CC) -std=c11 $(SYSTEM_FLAGS) $(SECTIONS) $(CFLAGS)
INTRINSICS := $(PRECOMPILED)/$(firstword $(shell echo $(PRECOMPILE) | sha256sum)).h
INTRINSIC_OBJECTS := $(INTRINSIC_FILES:src/%=build/%.o)
$(INTRINSIC_OBJECTS): private DEFINES += -include $(INTRINSICS)
$(INTRINSIC_OBJECTS): | $(INTRINSICS).gch

# Two workers may do this at once, so each writes a file of its own and renames it.
$(INTRINSICS).gch:
	cp $(PRECOMPILED)/intrinsics.h $(INTRINSICS)
	$(PRECOMPILE) -x c-header -c -o $@.$$$$ $(PRECOMPILED)/intrinsics.h && mv $@.$$$$ $@
endif
