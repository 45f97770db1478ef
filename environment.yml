# Snakemake is not on conda-forge, so pip installs the pins in pyproject.toml.
name: catgrid
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - --editable .[dev]
