from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

from catgrid.design import Target
from catgrid.encodings.unsupervised import OneHot
from catgrid.engine.outcome import Classes
from catgrid.engine.pipeline import Pipeline
from catgrid.models.xgboost import XGBoost
from catgrid.store.predictor import Predictor
from catgrid.tables.prepare import prepare
from catgrid.tracking.model import export

TABLE = pd.DataFrame({"shop": ["a", "b"] * 30, "size": np.arange(60) % 7, "y": ["no", "yes"] * 30})


@pytest.fixture(scope="module")
def predictor_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predictor")
    TABLE.to_csv(folder / "table.csv", index=False)
    data = prepare(folder / "table.csv", "y")
    outcome, encoder, model = Classes(data.rows, 2), OneHot(numeric=["size"]), XGBoost(rounds=20)
    target = Target(outcome.forward(data.rows)[0], 2)
    model.fit(encoder.fit_design(data.features, target), target)
    pipeline = Pipeline(encoder, model, outcome, encoder.for_refit())
    Predictor(pipeline, data.about.schema, data.about.classes).save(folder / "predictor.zip")
    return folder / "predictor.zip"


def test_mlflow_loads_the_model_and_scores_tables_of_another_shape(predictor_file, tmp_path):
    card = {"cell": "one_hot × xgboost", "title": "no: 1e3", "classes": ["no", "yes"]}
    export(predictor_file, tmp_path / "written", card)
    model = mlflow.pyfunc.load_model((tmp_path / "written").rename(tmp_path / "my model"))
    new = pd.DataFrame({"extra": 1, "size": ["3", None, "5"], "shop": ["b", "a", "unseen"]})
    scored = model.predict(new)
    assert list(scored["prediction"][:2]) == ["yes", "no"]
    pd.testing.assert_frame_equal(scored, Predictor.load(predictor_file).predict(new))
    assert model.metadata.metadata == card


def test_every_requirement_is_pinned(predictor_file, tmp_path):
    export(predictor_file, tmp_path, {})
    lines = Path(mlflow.pyfunc.get_model_dependencies(str(tmp_path))).read_text().splitlines()
    pins = {pin.name: pin for pin in map(Requirement, lines)}
    assert {"catgrid", "mlflow", "xgboost"} <= set(pins) and "pytest" not in pins
    assert all(pin.url or str(pin.specifier).startswith("==") for pin in pins.values())


def test_a_model_is_replaced_whole_or_not_at_all(predictor_file, tmp_path):
    export(predictor_file, tmp_path, {"number": 1})
    files = sorted(tmp_path.rglob("*"))
    with pytest.raises(FileNotFoundError):
        export(tmp_path / "absent.zip", tmp_path, {"number": 2})
    assert mlflow.pyfunc.load_model(tmp_path).metadata.metadata == {"number": 1}
    export(predictor_file, tmp_path, {"number": 3})
    assert mlflow.pyfunc.load_model(tmp_path).metadata.metadata == {"number": 3}
    assert sorted(tmp_path.rglob("*")) == files
