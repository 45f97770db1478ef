"""The saved predictor as an MLflow model. Writing one does not import MLflow."""

from __future__ import annotations

import json
import platform
import shutil
from importlib.metadata import distribution, requires, version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from packaging.requirements import Requirement

from catgrid.core.files import atomic, write_text

if TYPE_CHECKING:
    from catgrid.store.predictor import Predictor

DATA = "data/predictor.zip"


def export(predictor_file: Path, folder: Path, card: dict[str, Any]) -> None:
    """Write a folder that `mlflow.pyfunc.load_model` opens, or replace the model in it.

    It declares no input schema: MLflow would reject tables that the predictor reads well.
    """
    python = platform.python_version()
    flavor = {
        "loader_module": __name__,
        "data": DATA,
        "python_version": python,
        "env": {"virtualenv": "python_env.yaml", "conda": "conda.yaml"},
    }
    described = {
        "flavors": {"python_function": flavor},
        "mlflow_version": version("mlflow"),
        "metadata": json.loads(json.dumps(card)),
    }
    # The old model stays whole until the new one is written. MLmodel, which makes the folder a
    # model, goes first and comes last, so a kill never leaves one's card on the other's predictor.
    with atomic(folder / "MLmodel") as header, atomic(folder / DATA) as predictor:
        header.write_text(yaml.safe_dump(described, sort_keys=False), encoding="utf-8")
        shutil.copyfile(predictor_file, predictor)
        _write_environment(folder, python)
        (folder / "MLmodel").unlink(missing_ok=True)


def _write_environment(folder: Path, python: str) -> None:
    names = (Requirement(line).name for line in requires("catgrid") or [] if ";" not in line)
    # A local label, as in torch's +cpu, names a build that the public index lacks.
    pins = [_catgrid(), *(f"{name}=={version(name).partition('+')[0]}" for name in names)]
    write_text(folder / "requirements.txt", "".join(f"{pin}\n" for pin in pins))
    pip = ["-r requirements.txt"]
    virtualenv = {"python": python, "build_dependencies": ["pip"], "dependencies": pip}
    write_text(folder / "python_env.yaml", yaml.safe_dump(virtualenv))
    packages = [f"python={python}", "pip", {"pip": pins}]
    conda = {"name": "catgrid-model", "channels": ["conda-forge"], "dependencies": packages}
    write_text(folder / "conda.yaml", yaml.safe_dump(conda))


def _catgrid() -> str:
    """Where this catgrid came from. By name alone, pip would ask an index that may have another."""
    origin = json.loads(distribution("catgrid").read_text("direct_url.json") or "{}")
    if vcs := origin.get("vcs_info"):
        return f"catgrid @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return f"catgrid @ {origin['url']}" if origin else f"catgrid=={version('catgrid')}"


def _load_pyfunc(path: str) -> Predictor:
    """MLflow calls this by name."""
    from catgrid.store.predictor import Predictor

    return Predictor.load(Path(path))
