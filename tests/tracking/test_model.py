from pathlib import Path

import mlflow.pyfunc
import numpy as np
import pandas as pd
import pytest
from packaging.requirements import Requirement

from catgrid.core.files import write_bytes
from catgrid.design import Target
from catgrid.encodings.unsupervised import OneHot
from catgrid.engine.pipeline import Pipeline
from catgrid.models.xgboost import XGBoost
from catgrid.outcome import Classes
from catgrid.store.model_folder import files
from catgrid.store.predictor import Predictor
from catgrid.tables.prepare import prepare

TABLE = pd.DataFrame({"shop": ["a", "b"] * 30, "size": np.arange(60) % 7, "y": ["no", "yes"] * 30})


def export(predictor_file, folder, card):
    for name, content in files(predictor_file.read_bytes(), card).items():
        write_bytes(folder / name, content)


@pytest.fixture(scope="module")
def predictor_file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predictor")
    TABLE.to_csv(folder / "table.csv", index=False)
    data = prepare(folder / "table.csv", "y")
    outcome, encoder, model = Classes(data.rows, 2), OneHot(numeric=["size"]), XGBoost(rounds=20)
    target = Target(outcome.forward(data.rows)[0], 2)
    model.fit(encoder.fit_design(data.features, target), target)
    pipeline = Pipeline(encoder, model, outcome, encoder.for_refit())
    predictor = Predictor.of(pipeline, data.about.schema, data.about.classes)
    write_bytes(folder / "predictor.zip", predictor.to_bytes())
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
