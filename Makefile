PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-bounds lint

demo: .venv/.product
	$(BIN)/wadai demo -o wadai-demo

test: .venv/.checks
	$(BIN)/pytest -q -n auto

# Numba's cache ignores the flag, so the checked kernels get an empty one.
test-bounds: .venv/.checks
	rm -rf .venv/checked-kernels
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.venv/checked-kernels $(BIN)/pytest -q -n auto \
		tests/models tests/stories tests/accounts/test_scores.py

lint: .venv/.checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.checks: .venv/.product
	$(BIN)/python -m pip install -q -e ".[test,lint]"
	touch $@
