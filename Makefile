PYTHON ?= python3
# Inside the conda environment of environment.yml, build on its packages.
ifeq ($(notdir $(CONDA_PREFIX)),conformal-study)
VENV ?= .venv-conda
VENV_FLAGS := --system-site-packages
endif
VENV ?= .venv
BIN := $(VENV)/bin
RUN = $(BIN)/conformal-study run $(if $(SEEDS),--seeds $(SEEDS)) $(if $(JOBS),--jobs $(JOBS)) $(ARGS)

.PHONY: help study test lint clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "  make %-9s %s\n", $$1, $$2}' Makefile
	@echo "Studies take SEEDS=200, JOBS=1 and ARGS=--overwrite."

study: $(VENV)/.installed ## Run the baseline study and write reports/baseline/index.html
	$(RUN) simulations/baseline.toml

test: $(VENV)/.installed-test ## Run the tests
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.installed-test ## Run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean: ## Remove the virtual environment and caches; reports stay
	rm -rf $(VENV) build dist study/*.egg-info .hypothesis .mypy_cache .pytest_cache .ruff_cache

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-test: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	@touch $@
