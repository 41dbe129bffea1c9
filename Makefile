PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
READY := .venv/.installed
# DVC runs each stage with the first `python` on PATH.
IN_VENV := PATH="$(BIN):$$PATH"

.PHONY: run test lint install

run: $(READY)
	$(IN_VENV) dvc repro
	@$(IN_VENV) coldshot results

test: $(READY)
	$(IN_VENV) pytest -n 2 --dist loadfile $(ARGS)

lint: $(READY)
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy

install: $(READY)

$(READY): pyproject.toml constraints.txt
	test -x .venv/bin/python || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --disable-pip-version-check --constraint constraints.txt --editable ".[dev]"
	touch $@
