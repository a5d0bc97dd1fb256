# Read after an output's Makefile, which rebuilds everything when MAX_TARGET or ASM changes. Those
# two only choose among the kernels, so these rules keep the kernels' objects. The name of a joined
# file is a digest of its text, the compiler and its flags: see joined_kernels.py.
$(filter build/../build/joined/%,$(OBJECTS)): build/%.c.o: src/%.c $(HEADERS)
	$(COMPILE) -Isrc/runtime -c -o $@ $<

$(filter %.asm.o,$(OBJECTS)): build/%.asm.o: src/%.asm
	@mkdir -p $(@D)
	$(NASM) -f elf64 -o $@ $<
