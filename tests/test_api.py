"""catgrid from Python."""

import inspect
import logging
import multiprocessing
import os
import pickle
import random
import signal
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from support import command, predictions, sales

import catgrid

GRID = {"encodings": ["one_hot", "target_stat"], "models": ["cart"], "folds": 2, "cores": 1}
TABLE = sales().set_index(pd.Index([f"sale {n}" for n in range(400)]))


@pytest.fixture(scope="module")
def result():
    return catgrid.compare(TABLE, target="price", **GRID)


def global_state():
    return [
        dict(os.environ),
        list(sys.path),
        random.getstate(),
        np.random.get_state()[1].tolist(),
        list(warnings.filters),
        list(logging.root.handlers),
        signal.getsignal(signal.SIGINT),
        np.geterr(),
    ]


def test_it_writes_nothing_and_changes_no_global_state(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result._repr_html_()  # libraries add their own warning filters when they are imported
    frame, before = TABLE.copy(), global_state()
    again = catgrid.compare(frame, target="price", **GRID)
    assert again._repr_html_() and global_state() == before
    assert frame.equals(TABLE) and not list(tmp_path.iterdir())


def test_predictions_keep_the_index_and_the_kind_of_frame(result):
    new = TABLE.iloc[::-7].drop(columns="price")
    scored = result.predict(new)
    assert scored.index.equals(new.index) and (scored["prediction"] - TABLE["price"]).std() < 12
    polars = result.predict(pl.from_pandas(new))
    assert isinstance(polars, pl.DataFrame) and list(polars["prediction"]) == list(
        scored["prediction"]
    )
    assert result.table["selected"].sum() == 1 and "(selected)" in repr(result)


def test_a_polars_frame_keeps_its_types():
    rng = np.random.default_rng(0)
    code = rng.integers(6, size=300)
    frame = pl.DataFrame({"n": code.astype(str), "late": (code % 2 == 0)})
    found = catgrid.compare(frame.cast({"n": pl.Categorical}), target="late", **GRID)
    assert found.model.schema["columns"][0]["role"] == "category"
    assert found.predict(frame)["prediction"].equals(frame["late"])


@pytest.mark.slow
def test_python_the_command_and_snakemake_give_the_same_bits(tmp_path):
    sales().to_csv(tmp_path / "t.csv", index=False)
    grid = {"encodings": ["embedding", "target_stat"], "models": ["oblivious", "mlp"], "folds": 2}
    words = [f"{name}={value}".replace("'", "").replace(" ", "") for name, value in grid.items()]
    for out, flags in {"command": [], "snakemake": ["--jobs", "2"]}.items():
        start = ["catgrid", "compare", "t.csv", "--target", "price", "--out", out]
        said = command(*start, *words, *flags, cwd=tmp_path).stdout
        assert f"catgrid ui {out}\n" in said and "catgrid choose . " not in said
    found = catgrid.compare(sales(), target="price", out=tmp_path / "python", **grid)
    assert (tmp_path / "snakemake/work/train").is_dir() and (tmp_path / "python/mlflow.db").exists()
    for out in ("command", "snakemake"):
        assert predictions(tmp_path / out).equals(predictions(tmp_path / "python"))
        assert catgrid.load(tmp_path / out).predict(TABLE).equals(found.predict(TABLE))
    stored = pd.read_csv(tmp_path / "python/comparison.csv")
    pd.testing.assert_frame_equal(stored, found.table, check_dtype=False)


def test_overrides_are_keywords_and_text_stays_text():
    title = "${oc.env:HOME}, it's [a] \\ 'b'"
    settings = {"model": {"cart": {"min_leaf": np.int64(3)}}, "report.title": title}
    found = catgrid.compare(TABLE, target="price", drop=["colour"], **GRID, **settings)
    assert found.estimator("one_hot", "cart").get_params()["model__min_leaf"] == 3
    assert found._results.config["report"]["title"] == title


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"target": "prize"}, "Did you mean 'price'"),
        ({"target": TABLE["price"]}, "must be a column's name"),
        ({"target": "price", "modles": ["cart"]}, "Did you mean 'models'"),
        ({"target": "price", "models": [object()]}, "write its YAML file"),
        ({"target": "price", "cores": 0}, "cores is 0"),
    ],
)
def test_bad_keywords_are_named(keywords, message):
    with pytest.raises(catgrid.CatgridError, match=message):
        catgrid.compare(TABLE, **keywords)


def test_a_leak_is_a_warning_even_if_the_answer_is_never_shown():
    with pytest.warns(UserWarning, match="copy"):
        catgrid.compare(TABLE.assign(copy=TABLE["price"] * 2), target="price", **GRID)


def test_an_estimator_takes_the_raw_frame_and_can_be_tuned(result):
    X, y = TABLE.drop(columns="price"), TABLE["price"]
    estimator = result.estimator("target_stat", "cart_boosted")
    assert (
        not hasattr(estimator, "predictor_") and cross_val_score(estimator, X, y, cv=2).min() > 0.85
    )
    search = GridSearchCV(estimator, {"model__n_trees": [1, 200]}, cv=2).fit(X, y)
    assert search.best_params_ == {"model__n_trees": 200}
    assert list(pickle.loads(pickle.dumps(search)).predict(X)) == list(search.predict(X))


def test_an_estimator_of_classes_keeps_their_type_and_never_reads_the_target():
    table = TABLE.assign(price=pd.qcut(TABLE["price"], 3, labels=[30, 10, 200]).astype(int))
    found = catgrid.compare(table, target="price", task="classification", **GRID)
    chosen = found.table[found.table["selected"]].iloc[0]
    fitted = clone(found.estimator(chosen["encoding"], chosen["model"]))
    fitted.fit(pl.from_pandas(table), table["price"])
    new = table.drop(columns="price")
    assert list(fitted.classes_) == [10, 30, 200] and fitted.score(new, table["price"]) > 0.8
    assert list(fitted.classes_[fitted.predict_proba(new).argmax(axis=1)]) == list(
        fitted.predict(new)
    )


def test_an_edited_plug_in_is_used_by_the_next_call(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/mine.yaml").write_text("_target_: edited.Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    for value in (1, 200):
        source = "from sklearn.dummy import DummyRegressor\nclass Mine(DummyRegressor):\n"
        source += f"    def predict(self, X): return super().predict(X) + {value}\n"
        (tmp_path / "edited.py").write_text(source)
        grid = GRID | {"models": ["mine"], "encodings": ["none"], "explain": False}
        found = catgrid.compare(TABLE, target="price", conf=tmp_path, **grid)
        assert found.table["bias"][0] / TABLE["price"].std() == pytest.approx(value, rel=0.1)
    del sys.modules["edited"]


def test_it_imports_without_the_modules_that_windows_lacks():
    script = """
import os, sys
for name in ("fcntl", "resource", "pwd", "grp", "termios"):
    sys.modules[name] = None
del os.fork, os.sched_getaffinity
import catgrid, catgrid.encodings.statistics, catgrid.workflow.local, catgrid.workflow.result
print(catgrid.compare, catgrid.load, catgrid.TreeRegressor, "snakemake" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.endswith("False\n"), done.stderr


@pytest.mark.slow
def test_a_notebook_shows_progress_and_the_answer(tmp_path):
    from jupyter_client.manager import run_kernel

    sales().rename(columns={"shop": "<b>shop</b>"}).to_csv(tmp_path / "t.csv", index=False)
    cell = f"import catgrid, pandas\ncatgrid.compare(pandas.read_csv('t.csv'), 'price', **{GRID})"
    messages = []
    with run_kernel(cwd=str(tmp_path)) as client:
        reply = client.execute_interactive(cell, timeout=120, output_hook=messages.append)
    assert reply["content"]["status"] == "ok", reply["content"]
    shown = {
        kind: [m["content"] for m in messages if m["msg_type"] == kind]
        for kind in ("update_display_data", "execute_result", "stream")
    }
    assert any(
        "best so far" in update["data"]["text/plain"] for update in shown["update_display_data"]
    )
    page = shown["execute_result"][0]["data"]["text/html"]
    assert "<strong>Use a " in page and "<table" in page and "<b>" not in page
    assert not shown["stream"] and list(tmp_path.iterdir()) == [tmp_path / "t.csv"]


def test_an_estimator_copes_with_what_a_splitter_hands_it():
    table = TABLE.sort_values("shop").assign(price=np.r_[["rare"] * 5, ["a", "b"] * 197, ["a"]])
    table["day"] = [f"0{1 + n % 9}/0{1 + n % 7}/2024" for n in range(400)]
    found = catgrid.compare(table, target="price", date_order="dmy", **GRID)
    X, y, estimator = (
        table.drop(columns="price"),
        table["price"],
        found.estimator("one_hot", "cart"),
    )
    scores = cross_val_score(
        estimator, X, y, groups=X["shop"], cv=GroupKFold(3), error_score="raise"
    )
    assert scores.min() > 0.3 and list(estimator.fit(X[3:], y[3:]).classes_) == ["a", "b", "rare"]
    with pytest.raises(ValueError, match="missing"):
        estimator.fit(X, y.mask(y == "rare"))


def test_a_column_that_the_task_drops_is_not_asked_for():
    found = catgrid.compare(TABLE, target="price", task={"table": {"drop": ["colour"]}}, **GRID)
    assert len(found.predict(TABLE[["shop", "size"]])) == 400


def test_an_explanation_that_fails_costs_no_model(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/small.yaml").write_text("_target_: small_batches.Small\n")
    source = (
        "from sklearn.linear_model import Ridge\nclass Small(Ridge):\n    def predict(self, X):\n"
    )
    source += (
        "        assert X.shape[0] < 500, 'too many rows'\n        return super().predict(X)\n"
    )
    (tmp_path / "small_batches.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.warns(UserWarning, match="importances could not .* too many rows"):
        found = catgrid.compare(
            TABLE, target="price", conf=tmp_path, **GRID | {"models": ["small"]}
        )
    assert len(found.predict(TABLE)) == 400


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_starts_workers_of_its_own(result):
    child = multiprocessing.get_context("fork").Process(
        target=catgrid.compare, args=(TABLE, "price"), kwargs=GRID
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_workers_are_kept_until_something_that_they_inherit_changes(monkeypatch):
    def children_after_a_call():
        catgrid.compare(TABLE, target="price", explain=False, **GRID)
        return {child.pid for child in psutil.Process().children()}

    first = children_after_a_call()
    monkeypatch.setenv("KMP_SET_BY_A_LIBRARY", "1")
    assert children_after_a_call() == first
    monkeypatch.setenv("SET_BY_THE_USER", "1")
    assert children_after_a_call() != first


@pytest.mark.parametrize("name", sorted({*catgrid.__all__} - {"CatgridError"}))
def test_tools_can_read_each_public_signature(name):
    assert inspect.signature(getattr(catgrid, name)).parameters
