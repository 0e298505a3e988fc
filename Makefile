PYTHON ?= python3
BIN := .venv/bin

# The tests start many processes, and each would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint kernels

install: .venv/compiled

# The tests compile only what they import. As pip does, this passes over files that are not for this Python.
.venv/compiled: .venv/installed
	$(BIN)/python -W ignore -m compileall -qq -j 0 .venv/lib || true
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/poseit-sim demo --out demo

test: .venv/installed
	$(MAKE) --jobs 2 lint kernels
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist worksteal

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

kernels: .venv/installed
	$(BIN)/python tests/compile_kernels.py

include benchmarks/speed/speed.mk
include tests/corpus/lerobot.mk
include benchmarks/checkpoints.mk
