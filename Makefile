PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Each test gets one thread, and the tests share the cores.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q -n auto --dist loadfile

.PHONY: demo desk test test-slow lint pins benchmarks

demo: $(READY)
	$(BIN)/claimsift demo --out claimsift-demo

desk: $(READY)
	$(BIN)/claimsift desk demo --out claimsift-desk

test: $(READY)
	$(PYTEST) -m "not slow"

test-slow: $(READY)
	$(PYTEST) -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(READY)
	$(BIN)/python -m benchmarks.backtests

pins: $(READY)
	$(BIN)/uv pip compile --quiet --universal --upgrade --python-version 3.11 --all-extras \
		--group dev --no-header --no-annotate pyproject.toml --output-file requirements.txt

$(READY): pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--requirements requirements.txt --editable .
	$(BIN)/python -m compileall -q src
	touch $@
