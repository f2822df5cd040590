PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint bench

demo: .venv/has-base
	@$(BIN)/welfair demo --report demo-report.html

test: .venv/has-test
	$(BIN)/pytest

# Also Spark, which needs Java. Nothing may be skipped, so it needs Chromium and the published data sets too.
test-all: .venv/has-test .venv/has-spark
	WELFAIR_FULL=1 $(MAKE) test

lint: .venv/has-test .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/has-test .venv/has-spark
	$(BIN)/python benchmarks/run.py $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
