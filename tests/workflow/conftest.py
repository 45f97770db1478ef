import os
import shutil
import subprocess

import pytest
from support import command, sales

SMALL = ["encodings=[one_hot,embedding]", "models=[cart,mlp]", "folds=2", "model.mlp.min_steps=100"]


@pytest.fixture(scope="session")
def small():
    """The arguments of a small comparison, for the folder that holds sales.csv."""
    return ["catgrid", "compare", "sales.csv", "--target", "price", "--out", "out", *SMALL]


@pytest.fixture(scope="session")
def finished(tmp_path_factory, small):
    """A folder in which that comparison has run, and what it printed. Do not change it."""
    folder = tmp_path_factory.mktemp("finished")
    sales().to_csv(folder / "sales.csv", index=False)
    return folder, command(*small, cwd=folder).stdout


@pytest.fixture
def fresh(tmp_path):
    folder = tmp_path / "my work (1) $HOME's"
    folder.mkdir()
    sales().to_csv(folder / "sales.csv", index=False)
    return folder


@pytest.fixture
def copied(finished, fresh):
    shutil.copytree(finished[0] / "out", fresh / "out")
    return fresh


@pytest.fixture
def untracked(monkeypatch):
    """Spares each command the seconds that MLflow takes: no attempt is made on a bad address."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://127.0.0.1:none")


@pytest.fixture
def slurm():
    """Lists the jobs that a throw-away Slurm has had, by number and rule."""
    if not os.environ.get("CATGRID_TEST_SLURM"):
        pytest.skip("start a Slurm for tests, and set CATGRID_TEST_SLURM=1")
    listing = ["squeue", "--noheader", "--states=all", "--format=%i:%k"]
    return lambda: set(subprocess.check_output(listing, text=True).split())
