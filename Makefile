PYTHON ?= python3
BIN := .venv/bin
# `make bench` needs the two benchmark sets in MeViS's layout; see docs/speed.md.
BENCH ?= bench

.PHONY: demo test lint bench

demo: .venv/.base
	$(BIN)/earmark demo

test: .venv/.dev .venv/readers/.ready
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev
	$(BIN)/python benchmarks/targets.py $(BENCH)
	$(BIN)/python benchmarks/interfaces.py $(BENCH)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python install.py -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python install.py -c constraints.txt -e ".[dev,ray,studio]"
	touch $@

# The tests read exports back with these. They need another OpenCV, so they live apart.
.venv/readers/.ready: | $(BIN)/python
	$(PYTHON) -m venv .venv/readers
	.venv/readers/bin/python -m pip install -q datumaro pycocotools scipy tabulate tqdm
	.venv/readers/bin/python -m pip install -q --no-deps trackeval
	touch $@
