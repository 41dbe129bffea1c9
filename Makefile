# On Windows a venv has Scripts in place of bin, and a launcher picks Python's version.
WINDOWS := $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(WINDOWS),py -,python)$(shell cat .python-version)
BIN := .venv/$(if $(WINDOWS),Scripts,bin)
PACKAGE := .venv/.installed
DEV := .venv/.installed-dev
# DVC runs each stage with the first `coldshot` on PATH.
IN_VENV := PATH="$$PWD/$(BIN):$$PATH"
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --constraint constraints.txt --editable
FROM_DEBIAN = test "$$(id -u)" = 0 && test -f /etc/debian_version && apt-get update -qq \
	&& DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(1) >/dev/null

.PHONY: run test lint install browser gpu-check

run: $(PACKAGE)
	$(IN_VENV) coldshot run

test: $(DEV) browser
	$(IN_VENV) pytest -n 2 --dist loadfile $(ARGS)

lint: $(DEV)
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy
	$(IN_VENV) lint-imports --no-cache

install: $(DEV)

gpu-check: $(PACKAGE)
	$(IN_VENV) python -m benchmarks.gpu_check $(ARGS)

# The pages are tested in real browsers. Chromium is $CHROMIUM, one on PATH, Debian's if this is root, or else Playwright's own.
browser: $(DEV)
	@test -n "$$CHROMIUM" || command -v chromium >/dev/null || command -v google-chrome >/dev/null \
	|| { $(call FROM_DEBIAN,chromium); } \
	|| $(IN_VENV) playwright install chromium
	@command -v firefox >/dev/null || command -v firefox-esr >/dev/null || { $(call FROM_DEBIAN,firefox-esr); } \
	|| echo "There is no Firefox on PATH, so its test is skipped."

$(PACKAGE): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) .
	touch $@

$(DEV): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(INSTALL) ".[dev]"
	touch $(PACKAGE) $@
