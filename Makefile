PYTHON ?= python3
# Inside the conda environment of environment.yml, build on its packages.
ifeq ($(notdir $(CONDA_PREFIX)),conformal-study)
VENV ?= .venv-conda
VENV_FLAGS := --system-site-packages
endif
VENV ?= .venv
BIN := $(VENV)/bin
RUN = $(BIN)/conformal-study run $(if $(SEEDS),--seeds $(SEEDS)) $(if $(JOBS),--jobs $(JOBS)) $(ARGS)
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))'
PUBLISHED := baseline:law calibration-size:spread adaptivity:map naive-fails:grid regression:bands drift:time

.PHONY: help study studies example publish test test-pandas-2 bench lint clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  make %-13s %s\n", $$1, $$2}' Makefile
	@echo "Studies take SEEDS=200 or SEEDS=auto, JOBS=1 and ARGS=--overwrite."

study: $(VENV)/.installed ## Run the baseline study and write reports/baseline/index.html
	$(RUN) simulations/baseline.toml

studies: $(VENV)/.installed ## Run all of simulations/ and write reports/index.html over them
	@set -e; for file in simulations/*.toml; do $(RUN) $$file; echo; done
	$(BIN)/conformal-study report reports

example: $(VENV)/.installed ## Write the worked example to reports/example/index.html
	$(BIN)/conformal-study example

publish: studies ## Refresh the summaries and figures that the docs show
	rm -rf reports/published
	mkdir -p reports/published
	@set -e; for name in $(basename $(notdir $(wildcard simulations/*.toml))); do \
		cp reports/$$name/summary.csv reports/published/$$name.csv; done
	@set -e; for figure in $(PUBLISHED); do \
		cp reports/$${figure%:*}/figures/$${figure#*:}.png reports/published/$${figure%:*}.png; done

test: $(VENV)/.installed-test ## Run the tests
	$(BIN)/python -m pytest -q -n auto --dist worksteal

test-pandas-2: $(VENV)/pandas-2/.installed ## Test the readers and the pinned numbers on pandas 2.3
	PYTHONPATH=$(abspath $(VENV))/pandas-2 $(BIN)/python -m pytest -q -n auto --dist worksteal tests/readers tests/production tests/pinned

bench: $(VENV)/.installed-test ## Time the product beside MAPIE, and measure its error rates on files
	VENV=$(VENV) $(BIN)/python benchmarks/waiting.py
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/intervals.py
	$(BIN)/python benchmarks/controllers.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/cluster.py
	$(BIN)/python benchmarks/applying.py
	$(BIN)/python benchmarks/monitoring.py
	$(BIN)/python benchmarks/forecasts.py
	$(BIN)/python benchmarks/quantiles.py
	$(BIN)/python benchmarks/results.py
	$(BIN)/python benchmarks/population_error.py
	$(BIN)/python benchmarks/false_alarms.py
	$(BIN)/python benchmarks/series_error.py
	$(BIN)/python benchmarks/choice_error.py

lint: $(VENV)/.installed-test ## Run ruff and mypy, and check the layers
	$(BIN)/python -m ruff check .
	$(BIN)/python -m ruff format --check .
	$(BIN)/python -m mypy
	$(BIN)/lint-imports --no-cache

clean: ## Remove the virtual environment and caches; reports stay
	rm -rf $(VENV) build dist study/*.egg-info .hypothesis .mypy_cache .pytest_cache .ruff_cache

# venv keeps the interpreter that it finds in place, so an unusable environment is cleared.
$(VENV)/.installed: pyproject.toml
	@if ! { $(BIN)/python $(NEW_ENOUGH) && $(BIN)/python -m pip --version; } >/dev/null 2>&1; then \
		$(PYTHON) $(NEW_ENOUGH) || { echo "Python 3.11 or newer is needed, and $(PYTHON) is not." \
			"Name one, as in: make study PYTHON=python3.12" >&2; exit 1; }; \
		$(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV_FLAGS) $(VENV); \
	fi
	$(BIN)/python -m pip install --quiet --editable .
	@# pip compiles all packages but an editable one.
	$(BIN)/python -m compileall -q study
	@touch $@

$(VENV)/.installed-test: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --editable ".[test]"
	@touch $@

# It goes before the environment's own pandas on the path, which spares a second environment.
$(VENV)/pandas-2/.installed: $(VENV)/.installed-test
	$(BIN)/python -m pip install --quiet --upgrade --no-deps --target $(@D) 'pandas==2.3.*' pytz tzdata
	PYTHONPATH=$(@D) $(BIN)/python -c 'import pandas; assert pandas.__version__.startswith("2.3.")'
	@touch $@
