PYTHON ?= python3
VENV ?= .venv
# Where to take torch from, such as PyTorch's index of CPU-only builds.
TORCH_INDEX ?=
INSTALL = $(VENV)/bin/python -m pip install --quiet --constraint constraints.txt

.PHONY: install run test lint
.DEFAULT_GOAL := run

install: $(VENV)/.installed

run: $(VENV)/.installed
	$(VENV)/bin/hstar reproduce experiment=quickstart $(ARGS)

test: $(VENV)/.installed
	$(VENV)/bin/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(VENV)/.installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

$(VENV)/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 14) else "hstar needs Python 3.11 to 3.13: try make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(if $(TORCH_INDEX),$(INSTALL) --no-deps --index-url $(TORCH_INDEX) torch)
	$(INSTALL) --editable '.[dev]' --config-settings editable_mode=compat
	touch $@
