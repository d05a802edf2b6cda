PYTHON ?= python3
BIN := .venv/bin

.PHONY: report test lint

report: .venv/installed
	$(BIN)/verify run

test: lint
	$(BIN)/pytest -n 2 tests theorems
	$(BIN)/verify check reports/latest/certificates

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
