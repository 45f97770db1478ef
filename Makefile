PYTHON ?= python3
BIN := .venv/bin
# CPU=1 takes torch from its CPU-only index, which on Linux saves several GB of CUDA libraries.
INDEX := $(if $(CPU),--extra-index-url https://download.pytorch.org/whl/cpu)
OLDEST_TESTS := tests/core tests/tables tests/store tests/saved tests/test_api.py tests/encodings tests/counties/panel \
	tests/report/test_render.py $(addprefix tests/workflow/test_compare.py::, \
	test_it_prints_what_it_inferred_and_writes_the_answer test_predict_and_mlflow_score_a_new_file_alike \
	test_choose_saves_another_row_and_keeps_the_scores)
RESULTS ?= results
EXPERIMENTS := study current trees cardinality ablation tables

.PHONY: demo install test test-slow test-oldest lint lock publish

demo: install
	$(BIN)/snakemake --config experiment=demo

install: .venv/installed

.venv/installed: pyproject.toml requirements/locked.txt
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "catgrid needs Python 3.11 to 3.14: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(INDEX) --constraint requirements/locked.txt --editable '.[dev]'
	touch $@

test: install
	$(BIN)/pytest -n 2 --dist worksteal

# These often wait, for Slurm or a server, so a third process keeps two cores busy.
test-slow: install
	$(BIN)/pytest -n 3 --dist worksteal -m slow

# torch stays as locked, since its older builds bring gigabytes of CUDA libraries.
.venv-oldest/installed: requirements/oldest.txt
	$(PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/pip install --no-compile --no-deps --requirement $< --editable .
	.venv-oldest/bin/pip install --no-compile $(INDEX) $$(grep '^torch==' requirements/locked.txt)
	touch $@

test-oldest: .venv-oldest/installed
	NUMBA_CACHE_DIR=$(CURDIR)/.venv-oldest/numba .venv-oldest/bin/pytest -n 2 --dist worksteal $(OLDEST_TESTS)

# Locks the versions that are in .venv, and the latest patch of each lower bound.
PORTABLE := grep -viE '^(nvidia|triton|cuda)' | sed 's/+.*//'
lock: install
	$(BIN)/pip freeze --exclude-editable | $(PORTABLE) > requirements/locked.txt
	sed -nE '/"torch/d; /^dev/q; s/^    "([a-z0-9-]+)>=([0-9.]+).*/\1==\2.*/p; s/^    "([a-z-]+)",/\1/p' pyproject.toml \
		| $(BIN)/uv pip compile --quiet --python-version 3.11 --no-header --no-annotate - \
		| $(PORTABLE) > requirements/oldest.txt

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check workflow
	$(BIN)/mypy src

# Copies each finished experiment's answer, its scores and the figures that it shows to results/published/.
publish:
	@for name in $(EXPERIMENTS); do \
		from=$(RESULTS)/$$name; test -f $$from/experiment.json || continue; \
		linked=$$(grep -rhoE "published/$$name/(tables|figures)/[a-z_]+\.[a-z]+" README.md docs | cut -d/ -f3-); \
		rm -rf results/published/$$name; \
		for part in comparison.md comparison.csv runs.csv experiment.json outlook.csv $$linked \
			$$(grep -o 'figures/[^)]*svg' $$from/comparison.md); do \
			mkdir -p results/published/$$name/$$(dirname $$part); \
			test ! -e $$from/$$part || cp $$from/$$part results/published/$$name/$$part; \
		done; echo "Published $$name"; \
	done
	@test ! -f results/published/tables/runs.csv || $(BIN)/python -m catgrid.workflow.reproduce results/published/tables
	$(BIN)/python tests/quotations.py
