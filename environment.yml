# Snakemake is not on conda-forge, so pip installs the locked versions.
name: catgrid
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint requirements/locked.txt
      - --editable .[dev]
