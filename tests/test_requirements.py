"""pyproject.toml names what is imported, and allows nothing older than what is tested."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NEEDS = {canonicalize_name(r.name): r for r in map(Requirement, PROJECT["dependencies"])}
PINS = (line.split("==") for line in (ROOT / "requirements/locked.txt").read_text().split())
LOCKED = {canonicalize_name(package): version for package, version in PINS}


def test_the_dependencies_are_what_the_code_imports():
    sources = "\n".join(path.read_text() for path in ROOT.glob("src/**/*.py"))
    modules = set(
        re.findall(r"(?m)^\s*(?:import (\w+)[\w., ]*(?:#.*)?$|from (\w+)[\w.]* import)", sources)
    )
    names = {a or b for a, b in modules} - {*sys.stdlib_module_names, "catgrid", "polars"}
    owners = packages_distributions()
    imported = {canonicalize_name(owners[name][0]) for name in names}
    imported = {name.removesuffix("-skinny").removesuffix("-tracing") for name in imported}
    assert imported == NEEDS.keys() - {"snakemake-executor-plugin-slurm"}


@pytest.mark.parametrize("name", NEEDS)
def test_the_lower_bound_is_the_locked_release(name):
    allowed = NEEDS[name].specifier
    assert LOCKED[name] in allowed
    (lowest,) = (bound.version for bound in allowed if bound.operator == ">=")
    assert f"{LOCKED[name]}.".startswith(f"{lowest}.")


def test_every_way_to_install_asks_for_the_same_python():
    version = (ROOT / ".python-version").read_text().strip()
    assert PROJECT["requires-python"].startswith(f">={version},")
    assert f"- python={version}\n" in (ROOT / "environment.yml").read_text()
    assert f"You need Python {version} " in (ROOT / "README.md").read_text()
