PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
WORKERS ?= 2
MARKS ?= not slow
PYTEST := $(BIN)/python -m pytest --numprocesses $(WORKERS) --dist worksteal

# Real data beside the checkout is used when it is there. Nothing here needs it.
ifneq ($(wildcard ../shared/data),)
export ELMBENCH_DATA ?= $(abspath ../shared/data)
endif

.PHONY: install test test-slow lint reproduce reference shipped docs refresh-docs bench clean

install: $(VENV)/.installed-dev

# The stamp's name ends in the extra. `dev` includes the others.
$(VENV)/.installed-%: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ $(if $(filter dev,$*),$(VENV)/.installed-reproduce $(VENV)/.installed-docs)

test: install
	$(PYTEST) -m "$(MARKS)"

test-slow: install
	$(PYTEST) -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

reproduce: $(VENV)/.installed-reproduce
	$(BIN)/elmbench reproduce

# Only for a change that is meant to move the results.
reference: $(VENV)/.installed-reproduce
	$(BIN)/elmbench reproduce --update

# Only after a change that moves the shipped results. CONFIGS names those to ship, if not all.
shipped: $(VENV)/.installed-reproduce
	$(BIN)/python results/reference/ship.py $(CONFIGS)

docs: $(VENV)/.installed-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . build/site

# After a change to the code or the shipped results that the manual shows. PAGES names some pages.
refresh-docs: install
	$(BIN)/python docs/tools/refresh.py $(PAGES)

bench: install
	$(BIN)/python benchmarks/pso_budget.py
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/agreement.py
	$(BIN)/python benchmarks/scores.py
	$(BIN)/python benchmarks/kernel.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/refusals.py
	$(BIN)/python benchmarks/long_fit.py
	$(BIN)/python benchmarks/operating_point.py
	$(BIN)/python benchmarks/drift.py
	$(BIN)/python benchmarks/comparisons.py
	$(BIN)/python benchmarks/dry_run.py
	$(BIN)/python benchmarks/auto_welm_scale.py
	$(BIN)/python benchmarks/predicting.py
	$(BIN)/python benchmarks/sparse.py
	$(BIN)/python benchmarks/raw_tables.py

clean:
	rm -rf $(VENV) build .mypy_cache .pytest_cache .ruff_cache .hypothesis
