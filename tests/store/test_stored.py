"""Files that releases wrote, from a synthetic table. Never regenerate them: add a folder."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest

from catgrid.core.errors import CatgridError
from catgrid.encodings.saved import SavedEmbedding
from catgrid.saved.parts import PARTS
from catgrid.saved.predictor import Predictor
from catgrid.store import records

HERE = Path(__file__).parent
V1 = HERE / "v1"
WITH_INTERVALS = HERE / "v2/with_intervals.zip"
EXPECTED = {
    f"{file.parent.name}/{name}": list(column)
    for file in sorted(HERE.glob("v*/*predictions.csv"))
    for name, column in pd.read_csv(file).items()
}


def stored(name):
    """A model folder, or the zip alone."""
    return HERE / name if (HERE / name).is_dir() else HERE / f"{name}.zip"


@pytest.mark.parametrize("name", EXPECTED)
def test_a_saved_model_predicts_what_it_did(name):
    scored = Predictor.load(stored(name)).predict(V1 / "synthetic_rows.csv")
    assert list(scored.iloc[:, -1]) == pytest.approx(EXPECTED[name], rel=1e-6)


@pytest.mark.parametrize("name", [name for name in EXPECTED if stored(name).is_dir()])
def test_mlflow_opens_a_stored_folder(name):
    scored = mlflow.pyfunc.load_model(stored(name)).predict(pd.read_csv(V1 / "synthetic_rows.csv"))
    assert list(scored.iloc[:, -1]) == pytest.approx(EXPECTED[name], rel=1e-6)


def test_stored_models_hold_every_part():
    archives = [*map(zipfile.ZipFile, HERE.glob("v2/**/*.zip"))]
    archives.append(zipfile.ZipFile(io.BytesIO(Predictor.load(WITH_INTERVALS).intervals)))
    texts = [archive.read("members.json").decode() for archive in archives]
    assert [name for name in PARTS if not any(f'"part": "{name}"' in t for t in texts)] == []


def test_a_saved_model_gives_the_intervals_that_it_did():
    scored = Predictor.load(WITH_INTERVALS).predict(V1 / "synthetic_rows.csv", interval=0.8)
    pd.testing.assert_frame_equal(scored, pd.read_csv(WITH_INTERVALS.with_suffix(".csv")))
    with pytest.raises(CatgridError, match="has no intervals"):
        Predictor.load(V1 / "one_hot-ridge.zip").predict(V1 / "synthetic_rows.csv", interval=0.8)


SERVE = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))  # importing any of these now fails
from catgrid.saved.predictor import Predictor
for path in sys.argv[3:]:
    print(Predictor.load(path).predict(sys.argv[2]).iloc[0, -1])
"""
TRAINING = "torch snakemake hydra omegaconf sklearn mlflow catgrid.engine catgrid.encodings.base"


@pytest.mark.parametrize(
    ("library", "models"),
    [
        (None, ("mlp", "net", "constant", "linear")),
        ("numba", ("cart", "forest", "boosted", "levelwise", "oblivious")),
        ("xgboost", ("xgboost",)),
        ("catboost", ("catboost",)),
    ],
)
def test_a_model_serves_with_its_own_library_alone(library, models):
    names = [name for name in EXPECTED if name.endswith(models)]
    blocked = " ".join([TRAINING, *{"numba", "xgboost", "catboost"} - {library}])
    arguments = [blocked, V1 / "synthetic_rows.csv", *map(stored, names)]
    printed = subprocess.check_output([sys.executable, "-c", SERVE, *arguments], text=True)
    assert {name[:2] for name in names} == {"v1", "v2"}
    assert list(map(float, printed.split())) == pytest.approx([EXPECTED[n][0] for n in names])


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_plug_in_that_is_absent_is_named(version, monkeypatch):
    monkeypatch.setitem(sys.modules, "own_parts", None)
    with pytest.raises(CatgridError, match="needs the module own_parts"):
        Predictor.load(HERE / version / "own-own")


def test_a_record_opens_whole():
    record = records.load(V1 / "record.parquet")
    assert record.cell == ("native", "catboost") and record.config["model"]["n_trees"] == 5
    assert record.metrics["logloss"] == 0.5642648175509087
    assert (record.val.shape, record.test.shape) == ((19, 2), (24, 2))
    assert record.test[0] == pytest.approx([0.36674963, 0.63325037])


def test_saved_embeddings_encode_as_they_did():
    rows = pd.read_csv(V1 / "synthetic_rows.csv")[["colour"]]
    encoded = SavedEmbedding(path=str(V1 / "embeddings.parquet")).fit_transform(rows)
    assert encoded[2] == pytest.approx([0.17989269, 0.05217358])


def test_a_model_from_a_later_release_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as archive:
        archive.writestr("card.json", json.dumps({"format": 3}))
    with pytest.raises(CatgridError, match="Upgrade catgrid"):
        Predictor.load(tmp_path / "later.zip")
