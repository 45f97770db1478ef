import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import mlflow.pyfunc
import numpy as np
import pandas as pd
import polars
import pytest
import requests
from packaging.requirements import Requirement
from support import BIN

from catgrid.core.errors import CatgridError
from catgrid.core.files import write_bytes
from catgrid.design import Target
from catgrid.encodings.unsupervised import OneHot
from catgrid.models.xgboost import XGBoost
from catgrid.outcome import Classes
from catgrid.saved.model_folder import DATA, files
from catgrid.saved.predictor import Predictor
from catgrid.tables.prepare import prepare

TABLE = pd.DataFrame({"shop": ["a", "b"] * 30, "size": np.arange(60) % 7, "y": [0, 1] * 30})
CARD = {"cell": "one_hot × xgboost", "title": "no: 1e3", "classes": ["no", "yes"]}
STORED = Path(__file__).parents[1] / "store" / "v2"


def saved(table, folder):
    data = prepare(table, "y")
    encoder = OneHot(numeric=list(data.features.select_dtypes("number")))
    outcome, model = Classes(data.rows, 2), XGBoost(rounds=20)
    target = Target(outcome.forward(data.rows)[0], 2)
    model.fit(encoder.fit_design(data.features, target), target)
    pipeline = SimpleNamespace(encoder=encoder, model=model, outcome=outcome)
    content = Predictor.of(pipeline, data.about.schema, data.about.classes).to_bytes()
    for name, part in files(content, CARD).items():
        write_bytes(folder / name, part)
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return saved(TABLE, tmp_path_factory.mktemp("models") / "my model")


def test_the_example_is_made_up_and_can_be_scored(tmp_path):
    days = pd.date_range("2011-03-13", periods=60, freq="5D")
    table = TABLE.assign(
        day=days.strftime("%d/%m/%Y"),
        pay=[f"${1234.5 + 7 * n:,}" for n in range(60)],
        share=[f"{n % 9 + 2},5%" for n in range(60)],
    )
    model = mlflow.pyfunc.load_model(saved(table, tmp_path))
    example = model.input_example
    assert set(example) == set(table) - {"y"} and len(model.predict(example)) == 1
    assert not any(example[name][0] in set(table[name]) for name in ("day", "pay"))
    request = json.loads((tmp_path / "serving_input_example.json").read_text())
    assert request["dataframe_split"]["data"] == example.to_numpy().tolist()


def test_mlflow_loads_the_model_and_scores_tables_of_another_shape(folder):
    model = mlflow.pyfunc.load_model(folder)
    new = pd.DataFrame({"extra": 1, "size": ["3", None, "5"], "shop": ["b", "a", "unseen"]})
    scored = model.predict(new)
    assert list(scored["prediction"][:2]) == [1, 0]
    pd.testing.assert_frame_equal(scored, Predictor.load(folder).predict(new))
    assert model.metadata.metadata == CARD | {"columns": {"shop": "category", "size": "number"}}
    new.to_csv(file := folder.with_name("new.csv"))
    texts = new.fillna("").to_dict("list")
    for table in (file, str(file), polars.DataFrame(texts), texts, new.rename(columns=str.upper)):
        assert list(model.predict(table)["prediction"]) == list(scored["prediction"])
    with pytest.raises(CatgridError, match="'shop'"):
        model.predict(new.drop(columns="shop"))


@pytest.mark.parametrize(
    ("name", "own"),
    [
        ("hashed-mlp.zip", set()),
        ("native-catboost.zip", {"catboost", "scipy"}),
        ("ordinal-cart_forest.zip", {"numba"}),
        ("minhash-lightgbm.zip", {"lightgbm", "skrub", "scikit-learn", "scipy"}),
    ],
)
def test_the_requirements_pin_what_the_model_computes_with(name, own):
    lines = files((STORED / name).read_bytes(), {})["requirements.txt"].decode().splitlines()
    pins = {pin.name: pin for pin in map(Requirement, lines)}
    reading = {"numpy", "pandas", "pyarrow", "charset-normalizer", "python-calamine"}
    assert set(pins) == {"catgrid", "mlflow"} | reading | own
    assert all(pin.url or str(pin.specifier).startswith("==") for pin in pins.values())


def test_a_module_that_no_package_provides_is_named():
    written = files((STORED / "own-own" / DATA).read_bytes(), {})
    assert b"# The module own_parts " in written["requirements.txt"]


def test_writing_a_folder_imports_no_large_library(folder):
    code = (
        "import sys; sys.modules.update(mlflow=None, xgboost=None, sklearn=None);"
        "from catgrid.saved.model_folder import files; files(open(sys.argv[1], 'rb').read(), {})"
    )
    subprocess.run([sys.executable, "-c", code, folder / DATA], check=True)


@pytest.fixture(scope="module")
def post(folder):
    """Sends a request to a real `mlflow models serve` on loopback."""
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    words = ["models", "serve", "-m", folder, "-p", str(port), "--env-manager", "local"]
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    server = subprocess.Popen([BIN / "mlflow", *words], env=env, cwd=folder.parent, process_group=0)
    session = requests.Session()
    session.trust_env = False

    def post(body):
        for _ in range(600):
            try:
                return session.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)
            except requests.ConnectionError:
                assert server.poll() is None
                time.sleep(0.2)

    yield post
    os.killpg(server.pid, signal.SIGTERM)
    server.wait()


ROWS = [{"shop": "b", "size": 3}, {"shop": "a", "size": None}]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "labels"),
    [
        ({"dataframe_records": ROWS}, [1, 0]),
        ({"dataframe_split": {"columns": ["shop", "size"], "data": [["b", 3]]}}, [1]),
        ({"instances": ROWS}, [1, 0]),
        ({"instances": ROWS[:1]}, [1]),
        ({"inputs": ROWS}, [1, 0]),
        ({"inputs": {"shop": ["b", "a"], "size": [3, None]}}, [1, 0]),
        ({"inputs": {"shop": "a", "size": 2.5}}, [0]),
    ],
)
def test_the_server_takes_each_form_of_request(post, body, labels):
    answer = post(body)
    assert answer.status_code == 200, answer.text
    found = [row["prediction"] for row in answer.json()["predictions"]]
    assert json.dumps(found) == json.dumps(labels)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"dataframe_records": [{"size": 3}]}, "'shop'"),
        ({"instances": [{"shop": "a"}]}, "'size'"),
        ({"inputs": {"shop": ["a"], "size": ["large"]}}, "'large'"),
        ({"inputs": [["a", 3]]}, "columns by name"),
        ({"inputs": {"shop": ["a", "b"], "size": [3]}}, "equal lists"),
    ],
)
def test_the_server_names_what_is_wrong_with_a_request(post, body, cause):
    answer = post(body)
    assert answer.status_code == 400 and cause in answer.json()["message"]
