PYTHON ?= python3
BIN := .venv/bin
# CPU=1 takes torch from its CPU-only index, which on Linux saves several GB of CUDA libraries.
INDEX := $(if $(CPU),--extra-index-url https://download.pytorch.org/whl/cpu)
EXPERIMENTS := study current trees cardinality ablation tables

.PHONY: demo install test test-slow lint publish

demo: install
	$(BIN)/snakemake --config experiment=demo

install: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "catgrid needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install $(INDEX) --editable '.[dev]'
	touch $@

test: install
	$(BIN)/pytest -n 2 --dist worksteal

test-slow: install
	$(BIN)/pytest -n 2 --dist worksteal -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check workflow
	$(BIN)/mypy src

# Copies the small files of each finished experiment in results/ to results/published/.
publish:
	@for name in $(EXPERIMENTS); do \
		test -f results/$$name/experiment.json || continue; \
		rm -rf results/published/$$name; mkdir -p results/published/$$name; \
		for part in comparison.md comparison.csv runs.csv experiment.json coverage.csv tables figures; do \
			test ! -e results/$$name/$$part || cp -R results/$$name/$$part results/published/$$name/; \
		done; echo "Published $$name"; \
	done
