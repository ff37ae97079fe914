PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint benchmark

demo: $(VENV)/installed
	$(BIN)/harness run breast_cancer
	$(BIN)/harness reproduce breast_cancer

# Where Python may not keep bytecode, each of the tests' many processes would compile harness anew.
test: $(VENV)/installed-dev
	$(BIN)/python -m compileall -q harness
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q --numprocesses=2 --dist=loadfile

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/installed-benchmark
	$(BIN)/python benchmarks/peers.py

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@
