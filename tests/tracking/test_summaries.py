"""What a visitor lands on: summary runs, the report, the logged model and the experiment's name."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import pytest

from catgrid.engine.record import Cell
from catgrid.report import runs as tables
from catgrid.tracking.client import MlflowClient
from catgrid.tracking.store import Store
from catgrid.tracking.sync import sync

ROWS = Path(__file__).parents[1] / "store" / "v1" / "synthetic_rows.csv"


def landing(client, name="demo"):
    """The runs that the saved view shows, in its order."""
    experiment = client.get_experiment_by_name(name)
    view = json.loads(experiment.tags["mlflow.sharedViewState.catgrid"])
    assert view["orderByAsc"]
    return client.search_runs(
        [experiment.experiment_id], view["searchFilter"], order_by=[view["orderByKey"]]
    )


def choosing(results, model):
    (task,) = results.tasks.values()
    return replace(results, tasks={task.name: replace(task, chosen=Cell("one_hot", model))})


@pytest.mark.parametrize(
    ("metric", "order"), [("mae", ["cart", "mlp"]), ("auc", ["mlp", "cart"])], ids=["low", "high"]
)
def test_the_first_view_is_the_comparison_with_each_task_apart_and_its_best_first(
    tmp_path, record, results, opened, runs_in, metric, order
):
    values = {"cart": [0.6, 0.5], "mlp": [0.5, 0.9], "dropped": [0.55]}
    records = [
        record(model, key=f"{model}{n}", fold=str(n), metrics={metric: v, f"val_{metric}": v})
        for model, by_fold in values.items()
        for n, v in enumerate(by_fold)
    ]
    failed = record("failed", fold="0", status="failed", reason="no memory", metrics={})
    found = results(failed, *records, metric=metric)
    other = [replace(r, task="zip", key=f"zip {r.key}") for r in records[:4]]
    found.tasks["zip"] = replace(found.tasks["level"], name="zip", records=other)
    sync(found, tmp_path)
    with opened(tmp_path) as client:
        shown, folds = landing(client), runs_in(client)
    cells = [(run.data.params["task"], run.data.params["model"]) for run in shown]
    assert cells == [("level", m) for m in (*order, "dropped", "failed")] + [
        ("zip", m) for m in order
    ]
    runs = tables.runs(found)
    comparison = tables.comparison(found, runs).set_index(["task", "model"])
    for cell, run in zip(cells, shown, strict=True):
        row = comparison.loc[cell]
        assert run.data.metrics == comparison.select_dtypes("number").loc[cell].dropna().to_dict()
        assert run.data.tags["selected"] == str(row["selected"]).lower()
        assert run.data.tags["status"] == row["status"]
    assert [run.info.status for run in shown].count("FAILED") == 1
    for each, selected in zip(found.records, runs["selected"], strict=True):
        tags, summary = folds[each.key].data.tags, shown[cells.index((each.task, each.model))]
        assert tags["mlflow.parentRunId"] == summary.info.run_id
        assert tags["selected"] == tags["fold_choice"] == str(selected).lower()


def test_a_summary_stays_while_its_runs_do_and_is_ranked_anew(
    tmp_path, record, results, opened, runs_in
):
    sync(results(record("cart", 0.2), record("mlp", 0.3)), tmp_path)
    with opened(tmp_path) as client:
        cart, mlp = (run.info.run_id for run in landing(client))
        sync(results(record("cart", 0.2), record("mlp", 0.1, key="deeper")), tmp_path)
        best, second = landing(client)
        assert (best.data.metrics["val_rmspe"], second.info.run_id) == (0.1, cart)
        assert (best.data.tags["selected"], second.data.tags["selected"]) == ("true", "false")
        assert runs_in(client)["mlp"].data.tags["mlflow.parentRunId"] == mlp


def test_the_report_and_the_model_follow_the_row_that_is_saved(
    tmp_path, record, results, published, opened
):
    found, out = results(record("cart", 0.2), record("mlp", 0.1)), tmp_path / "out"

    def saved(results, model, report):
        sync(published(results, out, model, report), tmp_path)
        (run,) = (run for run in landing(client) if run.data.tags["selected"] == "true")
        assert Path(client.download_artifacts(run.info.run_id, "report.html")).read_text() == report
        (output,) = run.outputs.model_outputs
        logged = client.get_logged_model(output.model_id)
        assert [(m.key, m.value) for m in logged.metrics] == [("rmspe", run.data.metrics["rmspe"])]
        scored = mlflow.pyfunc.load_model(logged.artifact_location).predict(ROWS)
        pd.testing.assert_frame_equal(scored, mlflow.pyfunc.load_model(out / "model").predict(ROWS))
        return run.data.params["model"], logged.model_id

    sync(found, tmp_path)
    with opened(tmp_path) as client:
        first = saved(found, "v1/target_loo-mlp", "<!--rows-->Use mlp<!--/rows-->")
        assert saved(choosing(found, "cart"), "v2/target_loo-mlp", "Use cart")[0] == "cart"
        shutil.rmtree(tmp_path / "mlartifacts")
        assert saved(found, "v1/target_loo-mlp", "Use mlp again") == first and first[0] == "mlp"


def test_an_out_folders_one_experiment_is_named_after_its_latest_table(
    tmp_path, record, results, opened, runs_in
):
    assert "Logged a.csv" in sync(results(record("a"), name="compare", title="a.csv"), tmp_path)
    frame = results(record("b"), name="compare", title="the data frame")
    frame.tasks["level"].config.clear()
    sync(frame, tmp_path, lambda: [record("a")])
    with opened(tmp_path) as client:
        assert len(client.search_experiments()) == 2  # with MLflow's Default
        assert set(runs_in(client, "price in the data frame")) == {"a", "b"}


def test_tables_that_share_a_store_have_an_experiment_each(
    tmp_path, record, results, runs_in, monkeypatch
):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    sync(results(record("a"), name="compare", title="a.csv"), tmp_path / "out")
    sync(results(record("b"), name="compare", title="b.csv"), tmp_path / "out", [record("a")])
    assert [list(runs_in(tmp_path, name)) for name in ("a.csv", "b.csv")] == [["a"], ["b"]]


@pytest.mark.parametrize("shared", [False, True])
def test_runs_of_the_first_release_are_kept_and_nested(
    tmp_path, record, results, opened, runs_in, monkeypatch, shared
):
    sync(results(record("cart")), tmp_path)
    store, folder = Store(tmp_path / "mlflow.db"), "f00" if shared else "local"
    if shared:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{store.path}")
        monkeypatch.setattr("catgrid.tracking.sync._identity", lambda root: folder)
    client = MlflowClient(store.uri)
    number = client.create_experiment("compare", store.artifacts.as_uri(), {"catgrid.format": "1"})
    tags = {f"catgrid.folder.{folder}": "current, selected", "selected": "true", "note": "mine"}
    old = client.create_run(number, tags=tags | {"catgrid.key": "cart"}).info.run_id
    sync(results(record("cart", 0.2), record("mlp", 0.1), name="compare"), tmp_path)
    name = "compare" if shared else "prices.csv"
    with opened(tmp_path) as client:
        assert {each.name for each in client.search_experiments()} == {"Default", "demo", name}
        cart = runs_in(client, name)["cart"]
        assert (cart.info.run_id, cart.data.tags["note"]) == (old, "mine")
        assert cart.data.tags["selected"] == "false"
        assert cart.data.tags["mlflow.parentRunId"] == landing(client, name)[1].info.run_id
