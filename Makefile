PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet
# Pinned apart from the rest, whose list would otherwise carry every CUDA package.
TORCH := torch==2.13.0

.PHONY: demo test lint docs bench pins

demo: $(VENV)/installed
	$(BIN)/wearaudit demo

test: $(VENV)/developing
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(VENV)/developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/developing
	$(BIN)/mkdocs build

bench: $(VENV)/developing
	$(INSTALL) --requirement benchmarks/requirements.txt
	$(BIN)/python benchmarks/run.py $(ONLY)

$(VENV)/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --constraint requirements-dev.txt --editable .
	touch $@

$(VENV)/developing: $(VENV)/installed
	$(INSTALL) --requirement requirements-dev.txt $(TORCH)
	touch $@

# Needs uv.
pins:
	uv pip compile pyproject.toml --group dev --extra cluster --extra devices --extra physionet --extra statistics --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements-dev.txt
