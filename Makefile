# Needs only Python 3.11 to 3.13. Pass options on, as in: make run ARGS="--dataset ml-1m"
PYTHON ?= python3
BIN := .venv/bin
PEERS := .venv-peers
# The libraries that the benchmarks compare with need Python 3.12 or later.
PEERS_PYTHON ?= $(PYTHON)
PIP := $(BIN)/python -m pip install --quiet -c constraints.txt
# nbval needs the cells of a notebook to go to one worker. conftest.py puts the files in order.
PYTEST := $(BIN)/python -m pytest -n auto --dist loadfile --no-loadscope-reorder

.PHONY: run book test test-all test-oldest lint install reference publish benchmark

run: install
	$(BIN)/mors run $(ARGS)

book: install
	$(BIN)/mors book $(ARGS)

test: .venv/.dev
	$(PYTEST) -m "not slow" $(ARGS)

test-all: .venv/.dev
	$(PYTEST) $(ARGS)

# The oldest libraries that pyproject.toml allows. It needs uv and Python 3.11.
test-oldest:
	uv venv --quiet --clear -p $(PYTHON) .venv-oldest
	uv pip install --quiet -p .venv-oldest --resolution lowest-direct -r pyproject.toml --extra cluster
	uv pip install --quiet -p .venv-oldest -e ".[dev]"
	.venv-oldest/bin/python -m pytest -n auto --dist loadfile -m "not slow" --ignore tests/reference \
		--ignore tests/book/test_published.py $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

reference: install
	$(BIN)/python -m tests.regenerate reference $(ARGS)

publish: install
	$(BIN)/python -m tests.regenerate published $(ARGS)

benchmark: install $(PEERS)/.installed
	$(BIN)/python benchmarks/run.py $(ARGS)

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP) -e ".[dev]"
	touch .venv/.installed $@

$(PEERS)/.installed: benchmarks/peers.txt
	$(PEERS_PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet -r $<
	touch $@
