PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test test-bounds test-oldest lint

demo: .venv/.product
	$(BIN)/wadai demo -o wadai-demo

test: .venv/.checks
	$(BIN)/pytest -q -n auto

# Numba's cache ignores the flag, so the checked kernels get an empty one.
test-bounds: .venv/.checks
	rm -rf .venv/checked-kernels
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.venv/checked-kernels $(BIN)/pytest -q -n auto \
		tests/models tests/stories tests/live/test_lookout.py tests/accounts/test_scores.py

# Each dependency at the lower bound that pyproject.toml gives it.
test-oldest: .venv/.product
	$(BIN)/python -m pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv/oldest
	$(BIN)/uv pip install -q --python .venv/oldest --resolution lowest-direct -e ".[test]"
	NUMBA_CACHE_DIR=.venv/oldest/kernels .venv/oldest/$(notdir $(BIN))/pytest -q -n auto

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
