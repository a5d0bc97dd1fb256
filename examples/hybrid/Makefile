# Builds $(BUILD)/hybrid. SET is a shipped mceliece set, or the path of a spec file.
SET ?= mceliece6960119f
BUILD ?= build
FIELDSMITH ?= ../../.venv/bin/fieldsmith
CFLAGS ?= -O2 -Wall -Wextra

NAME = $(basename $(notdir $(SET)))
KEM = $(BUILD)/$(NAME)

$(BUILD)/hybrid: hybrid.c FORCE
	$(FIELDSMITH) build $(SET) --prefix kem -o $(KEM)
	$(CC) $(CFLAGS) -I$(KEM) -DKEM_HEADER='"$(NAME).h"' -o $@ hybrid.c $(KEM)/build/lib$(NAME).a -lsodium

.PHONY: FORCE
