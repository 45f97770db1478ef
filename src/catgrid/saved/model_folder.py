"""The saved model as an MLflow model folder. Writing one imports neither MLflow nor a model."""

import io
import json
import platform
import sys
import zipfile
from importlib.metadata import PackageNotFoundError, distribution, packages_distributions, version
from typing import Any, NamedTuple

import yaml

DATA = "data/predictor.zip"
CARD = "card.json"  # within the zip
LOADER = "catgrid.tracking.model"  # every stored folder names it, so it can never move
EXAMPLE, REQUEST = "input_example.json", "serving_input_example.json"
ALWAYS = ("charset-normalizer", "mlflow", "numpy", "pandas", "pyarrow", "python-calamine")
OURS = ("catboost", "numba", "scipy", "xgboost")  # each is installed under its module's name


class Input(NamedTuple):
    name: str
    role: str
    example: float | str | None


def columns(predictor: bytes) -> list[Input]:
    """What the model reads. The example is made up, since the folder may go to a shared server."""
    found = []
    for entry in _card(predictor)["schema"].get("columns", ()):
        level = next(filter(None, entry.get("levels", ())), None)  # the model holds these anyway
        example = {"category": level, "number": 1.0, "date": "2020-01-31", "text": "some words"}
        found.append(Input(entry["name"], entry["role"], example.get(entry["role"])))
    return found


def files(predictor: bytes, card: dict[str, Any]) -> dict[str, bytes]:
    """The folder's contents by relative path.

    It declares no signature. Even with optional columns of any type, MLflow would then refuse
    Polars frames and paths, drop columns whose names differ in case, and take lists of text for
    one row. The columns are in the metadata and the example instead.
    """
    python = platform.python_version()
    flavor = {
        "loader_module": LOADER,
        "data": DATA,
        "python_version": python,
        "env": {"virtualenv": "python_env.yaml", "conda": "conda.yaml"},
    }
    pins, remarks = _requirements(predictor)
    read = columns(predictor)
    example = {"columns": [c.name for c in read], "data": [[c.example for c in read]]}
    described = {
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": ["-r requirements.txt"],
        },
        "conda.yaml": {
            "name": "catgrid-model",
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": pins}],
        },
        "MLmodel": {
            "flavors": {"python_function": flavor},
            "mlflow_version": version("mlflow"),
            "saved_input_example_info": {
                "artifact_path": EXAMPLE,
                "serving_input_path": REQUEST,
                "type": "dataframe",
                "pandas_orient": "split",
            },
            "metadata": json.loads(json.dumps(card)) | {"columns": {c.name: c.role for c in read}},
        },
    }
    texts = {"requirements.txt": "".join(f"{line}\n" for line in [*pins, *remarks])}
    for name, value in {EXAMPLE: example, REQUEST: {"dataframe_split": example}}.items():
        texts[name] = json.dumps(value, indent=1)
    texts |= {name: yaml.safe_dump(value, sort_keys=False) for name, value in described.items()}
    return {DATA: predictor} | {name: text.encode() for name, text in texts.items()}


def _card(predictor: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(predictor)) as archive:
        return json.loads(archive.read(CARD))


def _requirements(predictor: bytes) -> tuple[list[str], list[str]]:
    """Pins of what this model computes with, and comments on modules that no package provides."""
    needs = set(_card(predictor)["needs"]) - sys.stdlib_module_names
    packages = {*ALWAYS, *needs.intersection(OURS)}
    others = sorted(needs - packages - {"catgrid"})
    providers = packages_distributions() if others else {}  # it reads every installed package
    packages.update(name for module in others for name in providers.get(module, ()))
    remarks = [
        f"# The module {module} is in no installed package: put it on PYTHONPATH."
        for module in others
        if module not in providers
    ]
    return [_catgrid(), *map(_pin, sorted(packages))], remarks


def _pin(package: str) -> str:
    try:
        # A local label, as in torch's +cpu, names a build that the public index lacks.
        return f"{package}=={version(package).partition('+')[0]}"
    except PackageNotFoundError:  # installed under another name, as xgboost-cpu is
        return package


def _catgrid() -> str:
    """Where this catgrid came from. By name alone, pip would ask an index that may have another."""
    origin = json.loads(distribution("catgrid").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"catgrid @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"catgrid @ {origin['url']}" if origin else f"catgrid=={version('catgrid')}"
