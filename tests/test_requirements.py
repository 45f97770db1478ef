"""pyproject.toml names what is imported, and both locks lie within its ranges."""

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


def locked(name):
    pins = (line.split("==") for line in (ROOT / "requirements" / name).read_text().split())
    return {canonicalize_name(package): version for package, version in pins}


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
def test_the_locks_hold_an_allowed_version_and_the_lower_bound(name):
    allowed = NEEDS[name].specifier
    assert locked("locked.txt")[name] in allowed
    (lowest,) = (bound.version for bound in allowed if bound.operator == ">=")
    assert name == "torch" or f"{locked('oldest.txt')[name]}.".startswith(f"{lowest}.")
