CFLAGS ?= -O2 -Wall -Wextra

build/shards: shards.c generated/build/libgf2_8_11d.a
	mkdir -p build
	$(CC) $(CFLAGS) -Igenerated -o $@ $^ $(LDFLAGS)

# The generated Makefile knows what is out of date.
generated/build/libgf2_8_11d.a: FORCE
	$(MAKE) -C generated build/libgf2_8_11d.a

.PHONY: FORCE
