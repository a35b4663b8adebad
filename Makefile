PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint

demo: .venv/.product
	$(BIN)/wadai demo -o wadai-demo

test: .venv/.checks
	$(BIN)/pytest -q -n auto

lint: .venv/.checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/.checks: .venv/.product
	$(BIN)/python -m pip install -q -e ".[test,lint]"
	touch $@
