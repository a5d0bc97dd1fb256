CFLAGS ?= -O2 -Wall -Wextra

build/x25519: main.c x25519.c generated/build/libcurve25519.a
	mkdir -p build
	$(CC) $(CFLAGS) -Igenerated -o $@ $^ $(LDFLAGS)

generated/build/libcurve25519.a: FORCE
	$(MAKE) -C generated build/libcurve25519.a

.PHONY: FORCE
