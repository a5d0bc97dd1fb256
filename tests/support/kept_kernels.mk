# Read after an output's Makefile, which rebuilds everything when MAX_TARGET or ASM changes. Those
# two only choose among the kernels, so a test that tries each in turn keeps the kernels' objects.
# The drivers and the dispatch do depend on them, and are rebuilt.
KERNEL_FILES := $(shell grep -lF '"../runtime/words.h"' /dev/null $(filter src/%,$(SOURCES)))

$(KERNEL_FILES:src/%=build/%.o): build/%.c.o: src/%.c $(HEADERS) build/kernel-settings
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(patsubst src/%,build/%.o,$(filter %.asm,$(ASSEMBLY))): build/%.asm.o: src/%.asm build/kernel-settings
	@mkdir -p $(@D)
	$(NASM) -f elf64 -o $@ $<

KERNEL_SETTINGS = '$(subst ','\'',$(CC) $(CPPFLAGS) $(CFLAGS))'
build/kernel-settings: FORCE
	@mkdir -p build
	@printf '%s\n' $(KERNEL_SETTINGS) | cmp -s - $@ || printf '%s\n' $(KERNEL_SETTINGS) > $@
