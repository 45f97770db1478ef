"""Run the data stages on a mirror, as the workflow does."""

from pathlib import Path

import yaml

from catgrid.counties.panel.build import build
from catgrid.counties.sources.download import fetch
from catgrid.counties.sources.tidy import read_file, tidy

ROOT = Path(__file__).parents[3]
CONFIGS = {p.stem: yaml.safe_load(p.read_text()) for p in sorted(ROOT.glob("conf/source/*.yaml"))}
SHARED = ("bea_", "census_", "usda_", "fred_", "county_", "state_")
COMMON = [name for name in CONFIGS if name.startswith(SHARED) and name != "census_cbp"]
STUDY = [name for name in CONFIGS if name.startswith("legacy_")] + COMMON
CURRENT = ["zillow_sale_price", "zillow_rent", *COMMON]
DEMO = [name for name in CONFIGS if name.startswith("demo_")]


def month(year, number=12):
    return 12 * year + number - 1


def read(source, path, **file):
    return read_file(CONFIGS[source], file, path)


def tidied(sources, mirror, folder):
    for name in sources:
        for file in CONFIGS[name]["files"]:
            fetch(name, CONFIGS[name], file, folder / "raw", str(mirror))
        tidy(name, CONFIGS[name], folder / "raw", folder / f"{name}.parquet")
    return {name: folder / f"{name}.parquet" for name in sources}


def built(tables, folder):
    """The two arguments of a task."""
    build(tables, CONFIGS, folder)
    return folder, tables
