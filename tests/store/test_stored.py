"""Files that releases wrote, from a synthetic table. Never regenerate them: add a folder."""

import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from catgrid.core.errors import CatgridError
from catgrid.encodings.saved import SavedEmbedding
from catgrid.store import records
from catgrid.store.predictor import Predictor

HERE = Path(__file__).parent
V1 = HERE / "v1"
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
