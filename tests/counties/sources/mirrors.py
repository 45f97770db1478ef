"""Run the data stages on a mirror, as the workflow does."""

from pathlib import Path

import yaml

from catgrid.counties.panel.build import build
from catgrid.counties.sources.tidy import read_file, tidy

ROOT = Path(__file__).parents[3]
CONFIGS = {p.stem: yaml.safe_load(p.read_text()) for p in sorted(ROOT.glob("conf/source/*.yaml"))}
SHARED = ("bea_", "census_", "usda_", "fred_", "county_", "state_")
COMMON = sorted({n for n in CONFIGS if n.startswith(SHARED)} - {"census_cbp", "census_states"})
STUDY = [name for name in CONFIGS if name.startswith("legacy_")] + COMMON
CURRENT = ["zillow_sale_price", "zillow_rent", *COMMON]
DEMO = [name for name in CONFIGS if name.startswith("demo_")]


def month(year, number=12):
    return 12 * year + number - 1


def read(source, path, **file):
    return read_file(CONFIGS[source], file, path)


def tidied(sources, mirror, folder):
    tables = {name: folder / f"{name}.parquet" for name in sources}
    for name, path in tables.items():
        files = {file["name"]: mirror / file["name"] for file in CONFIGS[name]["files"]}
        tidy(name, CONFIGS[name], files, path)
    return tables


def built(tables, folder):
    """The two arguments of a task."""
    build(tables, CONFIGS, folder)
    return folder, tables


def configured(group, name):
    return yaml.safe_load((ROOT / "conf" / group / f"{name}.yaml").read_text())
