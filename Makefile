PYTHON ?= python3
BIN := .venv/bin
# The tests start hundreds of processes, and each would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: report test test-all lint wheel learners lowest newest rotation baseline coq coq-sample

report: .venv/installed
	$(BIN)/verify run

test: SCOPE := -m 'not slow and not coq'
test-all: SCOPE := --verify-fresh
# The run itself checks each certificate as it will be read back. This checks the files too.
test-all: RECHECK := $(BIN)/verify check reports/latest/certificates
test test-all: .venv/installed
	$(MAKE) -j3 lint wheel learners
	$(BIN)/pytest -n 2 --dist worksteal $(SCOPE) theorems tests
	$(RECHECK)
	$(BIN)/verify diff reports/baseline.json reports/latest

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

wheel: .venv/installed
	.ci/wheel

# Compiled here once, and not by each of pytest's workers.
learners: .venv/installed
	$(BIN)/verify regret hard --episodes 10 --seeds 1 > /dev/null
	$(BIN)/verify regret linear --class features --episodes 10 --seeds 1 > /dev/null
	$(BIN)/verify sweep hard --episodes 10 --seeds 1 --objective 'entropic(-1)' --objective 'cvar(1/2)' > /dev/null
	$(BIN)/verify regret hard --episodes 10 --seeds 1 --objective 'cvar(1/2)' --learner cvar-ucbvi > /dev/null

lowest: .venv/installed
	.ci/lowest -n 2 --dist worksteal --verify-fresh

newest: .venv/installed
	.ci/newest -n 2 --dist worksteal $(addprefix tests/lemmas/test_,$(addsuffix .py,verdicts reading code outside_values against_python))

rotation: .venv/installed
	$(BIN)/python .ci/rotation.py

coq: .venv/installed
	.ci/install-coq
	$(BIN)/verify run
	$(BIN)/verify check --coq reports/latest

coq-sample: .venv/installed
	$(BIN)/pytest -n 2 --dist worksteal -m 'coq and not slow' tests/export

baseline: .venv/installed
	$(BIN)/verify run --fresh
	$(BIN)/verify accept

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'uv>=0.11'
	$(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --constraint constraints.txt --editable '.[dev]'
	touch $@
