VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
# CPU=1 takes torch from its CPU-only index, which on Linux saves several GB of CUDA libraries.
INDEX := $(if $(CPU),--extra-index-url https://download.pytorch.org/whl/cpu)
RESULTS ?= results
EXPERIMENTS := study current trees cardinality ablation tables

.PHONY: demo install test test-slow lint lock publish

demo: install
	$(BIN)/snakemake --config experiment=demo

install: .venv/installed

.venv/installed: .python-version pyproject.toml requirements/locked.txt
	@$(PYTHON) -V 2>&1 | grep -qF 'Python $(VERSION).' || { \
		echo "catgrid needs Python $(VERSION). Install it, or name yours: make PYTHON=PATH" >&2; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(INDEX) --constraint requirements/locked.txt --editable '.[dev]'
	touch $@

test: install
	$(BIN)/pytest -n 2 --dist worksteal

# These often wait, for Slurm or a server, so a third process keeps two cores busy.
test-slow: install
	$(BIN)/pytest -n 3 --dist worksteal -m slow

# Locks the versions that are in .venv, but for those that differ between machines.
lock: install
	$(BIN)/pip freeze --exclude-editable | grep -viE '^(nvidia|triton|cuda|setuptools)' | sed 's/+.*//' \
		> requirements/locked.txt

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
