PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable
# pip would compile on one core, and the libraries' own tests too.
COMPILE = $(BIN)/python -W ignore -m compileall -qq -j0 -x '/tests/' $(VENV)/lib
# Or each of the tests' many processes would compile its imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint benchmark

demo: $(VENV)/installed
	$(BIN)/harness run breast_cancer
	$(BIN)/harness reproduce breast_cancer

test: $(VENV)/installed-dev
	OMP_WAIT_POLICY=passive $(BIN)/pytest -q --numprocesses=2 --dist=loadgroup

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --num-workers=2
	$(BIN)/lint-imports

benchmark: $(VENV)/installed $(VENV)/installed-benchmark
	$(BIN)/python benchmarks/peers.py

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	$(COMPILE)
	touch $@

$(VENV)/installed-%: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) ".[$*]"
	touch $@
