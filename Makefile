PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PACKAGE := .venv/.installed
DEV := .venv/.installed-dev
# DVC runs each stage with the first `coldshot` on PATH.
IN_VENV := PATH="$(BIN):$$PATH"
INSTALL := .venv/bin/python -m pip install --disable-pip-version-check --constraint constraints.txt --editable

.PHONY: run test lint install

run: $(PACKAGE)
	$(IN_VENV) dvc repro

test: $(DEV)
	$(IN_VENV) pytest -n 2 --dist loadfile $(ARGS)

lint: $(DEV)
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy
	$(IN_VENV) lint-imports --no-cache

install: $(DEV)

$(PACKAGE): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

$(DEV): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	$(INSTALL) ".[dev]"
	touch $(PACKAGE) $@
