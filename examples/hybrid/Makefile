# Builds $(BUILD)/hybrid. SET is a shipped KEM, or the path of a spec file.
# OLD_SET is a second one whose older keys are accepted too, or empty.
ifeq ($(origin SET),undefined)
SET = hqc1
OLD_SET ?= mceliece6960119f
endif
BUILD ?= build
FIELDSMITH ?= ../../.venv/bin/fieldsmith
CFLAGS ?= -O2 -Wall -Wextra

NAME = $(basename $(notdir $(SET)))
OLD_NAME = $(basename $(notdir $(OLD_SET)))
KEM = $(BUILD)/$(NAME)
LINKED = -I$(KEM) -DKEM_HEADER='"$(NAME).h"' $(KEM)/build/lib$(NAME).a
ifneq ($(filter-out $(NAME),$(OLD_NAME)),)
OLD = $(BUILD)/$(OLD_NAME)
LINKED += -I$(OLD) -DOLD_HEADER='"$(OLD_NAME).h"' $(OLD)/build/lib$(OLD_NAME).a
endif

$(BUILD)/hybrid: hybrid.c FORCE
	$(FIELDSMITH) build $(SET) --prefix kem -o $(KEM)
	$(if $(OLD),$(FIELDSMITH) build $(OLD_SET) --prefix old --only enc --only dec -o $(OLD))
	$(CC) $(CFLAGS) -o $@ hybrid.c $(LINKED) -lsodium

.PHONY: FORCE
