CFLAGS ?= -O2 -Wall -Wextra

build/exchange: exchange.c generated/build/libkem.a
	mkdir -p build
	$(CC) $(CFLAGS) -Igenerated -o $@ $^ $(LDFLAGS)

# The generated Makefile knows what is out of date.
generated/build/libkem.a: FORCE
	$(MAKE) -C generated build/libkem.a

.PHONY: FORCE
