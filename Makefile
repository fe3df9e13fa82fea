PYTHON ?= python3.14
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint docs experiments

demo: .venv/installed
	$(BIN)/binwright demo

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The copy keeps the repository's layout, so that relative links also work on the site.
docs: .venv/installed-dev
	rm -rf build/manual
	mkdir -p build/manual
	cp -R README.md CHANGELOG.md docs papers build/manual
	PYTHONPATH=. $(BIN)/zensical build --clean --strict

# make experiments DATA=directory/of/public/tables ARGS="--only quality scaling"
experiments: .venv/installed-dev
	$(BIN)/python -m experiments.studies $(if $(DATA),--data "$(DATA)") $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null || { \
		echo "binwright needs Python 3.14, and '$(PYTHON)' is missing or older."; \
		echo "Get it from https://www.python.org/downloads/, or run 'uv python install 3.14'"; \
		echo "or 'pyenv install 3.14'. If it is not on PATH: make PYTHON=/path/to/python3.14"; \
		exit 1; } >&2
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[shap,spark]' --group dev
	@touch $@ .venv/installed
