# The front door of a checkout. Every target first sets up what it needs; see scripts/.

BIN := .venv/bin
COMMANDS := help test check-all check-ct check-lock lock lint bench
SPECS := $(sort $(shell find specs -name '*.toml' 2>/dev/null))
SETS := $(sort $(basename $(notdir $(SPECS))))

# The output's own Makefile is a separate build, and takes no flags or job slots from this one.
unexport MAKEFLAGS MFLAGS MAKELEVEL
MAKEFLAGS += --no-builtin-rules

.PHONY: $(COMMANDS) $(SETS) setup setup-test setup-emulator

help:
	@echo 'make SET        generate specs/**/SET.toml into out/SET/, compile it, run its self-test'
	@echo 'make test       lint, the tests and a part of the lock (PYTEST_ARGS="-k name" picks some tests)'
	@echo 'make check-all  the same with the slow tests: every set and target'
	@echo 'make check-ct   look for secret branches and addresses in every family, target and many builds'
	@echo 'make lock       rewrite out/kernels.lock, after any change to what a set generates'
	@echo 'make check-lock generate every set, and fail if the lock is stale'
	@echo 'make lint       ruff, mypy and the import contract'
	@echo 'make bench      time the output against other libraries'
	@echo '                ONLY=suite or set, OPS=operations, FROM=a generated folder,'
	@echo '                AGAINST=an earlier commit, in place of the other libraries,'
	@echo '                ON=avx512 or gfni, against our best target without GFNI, for any set'
	@echo
	@echo 'Sets:'
	@echo $(SETS) | fold -s -w 86 | sed 's/^/  /'

$(SETS): setup
	$(BIN)/fieldsmith build $(firstword $(filter %/$@.toml,$(SPECS))) -o out/$@

test: lint setup-emulator
	$(BIN)/pytest -n 2 $(PYTEST_ARGS)
	$(if $(PYTEST_ARGS),,$(BIN)/python -m scripts.lock --check --quick)

check-all: lint setup-emulator $(if $(PYTEST_ARGS),,check-lock)
	$(BIN)/pytest -n 2 -m "slow or not slow" $(PYTEST_ARGS)

check-ct: setup-emulator
	$(BIN)/pytest -n 2 -m "slow or not slow" -k depends_on_a_secret $(PYTEST_ARGS)

lock: setup
	$(BIN)/python -m scripts.lock

check-lock: setup
	$(BIN)/python -m scripts.lock --check

lint: setup-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

bench: setup
	@$(BIN)/python -m bench $(ONLY) $(addprefix --operation ,$(OPS)) $(if $(FROM),--from "$(FROM)") \
	    $(if $(AGAINST),--against "$(AGAINST)") $(addprefix --on ,$(ON))

# System packages come in one step for all the goals, so a user without root is told one command.
JOBS := $(if $(filter $(SETS),$(MAKECMDGOALS)),build) \
        $(if $(filter test check-all check-ct,$(MAKECMDGOALS)),test) $(filter bench,$(MAKECMDGOALS))

setup:
	@sh scripts/system-packages.sh $(JOBS)
	@sh scripts/python-env.sh build

setup-test: setup
	@sh scripts/python-env.sh test

setup-emulator: setup-test
	@$(BIN)/python -m scripts.bochs

.DEFAULT:
	@python3 scripts/unknown_target.py '$@' $(COMMANDS) $(SETS)
