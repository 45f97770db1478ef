import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from mlflow import MlflowClient

from catgrid.tracking import store
from catgrid.tracking.sync import sync

FORK = multiprocessing.get_context("fork")
TRIALS = [
    {"number": 0, "params": {"depth": 3}, "error": 0.3},
    {"number": 1, "params": {"depth": 9}, "error": float("nan")},
]


@pytest.fixture(scope="module")
def first(record, results):
    return results(record("cart", 0.2), record("mlp", 0.1))


@pytest.fixture(scope="module")
def template(tmp_path_factory, first):
    folder = tmp_path_factory.mktemp("template")
    sync(first, folder)
    return folder


@pytest.fixture
def root(tmp_path, template):
    """A folder that holds `first`. Copying one is much quicker than MLflow's migrations."""
    copy = shutil.copytree(template, tmp_path / "results")
    store.Store(copy / store.NAME).follow_move()
    return copy


def flagged(runs, tag):
    return {key for key, run in runs.items() if run.data.tags.get(tag) == "true"}


def config_of(client, run):
    return json.loads(Path(client.download_artifacts(run.info.run_id, "config.json")).read_text())


def test_a_run_carries_its_record(root, first, opened, runs_in):
    with opened(root) as client:
        run = runs_in(client)["mlp"]
        saved = config_of(client, run)
    axes = {"task": "level", "encoding": "one_hot", "model": "mlp", "fold": "2017", "seed": "0"}
    assert run.data.params == axes | {"model.name": "mlp", "model.depth": "6", "encoding.dim": "4"}
    assert run.data.metrics == first.records[1].metrics
    assert run.data.tags["data.prices.csv"] == "ab" * 32
    assert run.data.tags["mlflow.source.git.commit"] == "c0ffee"
    assert run.info.run_name == "one_hot × mlp · level 2017 s0 (synthetic)"
    assert (run.info.status, run.info.end_time - run.info.start_time) == ("FINISHED", 2000)
    assert saved["config"] == first.records[1].config


def test_the_saved_view_sorts_and_shows_what_the_runs_have(root, opened):
    with opened(root) as client:
        experiment = client.get_experiment_by_name("demo")
        view = json.loads(experiment.tags["mlflow.sharedViewState.catgrid"])
        shown = client.search_runs(
            [experiment.experiment_id], view["searchFilter"], order_by=[view["orderByKey"]]
        )
    assert [run.data.params["model"] for run in shown] == ["mlp", "cart"]
    assert "metrics.`rmspe`" in view["selectedColumns"]


def test_only_synthetic_data_is_labelled_so(root, record, results, runs_in):
    sync(results(record("cart"), name="real", synthetic=False), root)
    assert flagged(runs_in(root), "synthetic") == {"cart", "mlp"}
    assert not flagged(runs_in(root, "real"), "synthetic")


def test_a_long_curve_is_thinned_and_keeps_its_ends_and_its_lowest_point(
    root, record, results, opened, runs_in
):
    history = [abs(step - 1234) + 1.0 for step in range(1, 3001)]
    curve = [{"trees": n, "fit_s": n / 10, "error": 1 / n} for n in (1, 10)]
    sync(results(record("xgboost", history=history, curve=curve)), root)
    with opened(root) as client:
        run_id = runs_in(client)["xgboost"].info.run_id
        loss, by_trees = (
            {point.step: point.value for point in client.get_metric_history(run_id, name)}
            for name in ("held_out_loss", "error_by_trees")
        )
    assert {1, 1234, 3000} <= set(loss) and len(loss) <= 25
    assert all(history[step - 1] == value for step, value in loss.items())
    assert by_trees == {1: 1.0, 10: 0.1}


def test_names_and_values_that_mlflow_rejects_are_cleaned(root, record, results, runs_in):
    names = ["+model", "?model", "../up", "", "x" * 400, "größe", *map(str, range(150))]
    config = dict.fromkeys(names, 1) | {"long": "y" * 9000}
    odd = record("odd", config=config, metrics={"a@b": 1.0, "nan": float("nan")})
    sync(results(odd, name="it's 100% a/b"), root)
    run = runs_in(root, "it's 100% a/b")["odd"]
    assert len(run.data.params) == len(config) + 5
    assert list(run.data.metrics.values()) == [1.0]


def test_a_sync_with_nothing_new_does_not_open_mlflow(root, first, record, results, monkeypatch):
    sync(first, root)
    other = results(record("cart"), name="other")
    sync(other, root)
    monkeypatch.setattr(store, "connect", lambda uri: pytest.fail("opened MLflow"))
    assert f"catgrid ui {root}" in sync(first, root)
    sync(other, root)


def test_telemetry_is_off_before_mlflow_is_imported():
    script = (
        "import os, sys, catgrid.tracking.sync, catgrid.tracking.ui, catgrid.tracking.model\n"
        "assert 'mlflow' not in sys.modules\n"
        "sys.modules['mlflow'] = None\n"
        "try: catgrid.tracking.client.connect('')\n"
        "except ImportError: print(os.environ['MLFLOW_DISABLE_TELEMETRY'])"
    )
    env = {k: v for k, v in os.environ.items() if not k.startswith("MLFLOW")}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "true\n"


def test_superseded_and_selected_follow_the_current_results(root, first, record, results, runs_in):
    assert flagged(runs_in(root), "selected") == {"mlp"}
    sync(results(record("cart", 0.2), record("mlp", 0.3, key="mlp2")), root)
    runs = runs_in(root)
    assert (flagged(runs, "superseded"), flagged(runs, "selected")) == ({"mlp"}, {"cart"})
    sync(first, root)
    runs = runs_in(root)
    assert (flagged(runs, "superseded"), flagged(runs, "selected")) == ({"mlp2"}, {"mlp"})


def test_each_folds_choice_is_tagged_apart_from_the_cell_to_use(root, record, results, runs_in):
    later = (record(m, e, key=f"{m}18", fold="2018") for m, e in (("cart", 0.1), ("mlp", 0.2)))
    sync(results(record("cart", 0.2), record("mlp", 0.1), *later), root)
    runs = runs_in(root)
    assert flagged(runs, "fold_choice") == {"mlp", "cart18"}
    assert flagged(runs, "selected") == {"cart", "cart18"}


def test_a_failed_run_is_completed_in_place(root, record, results, runs_in):
    skipped = record("native", status="skipped", reason="needs a booster", metrics={})
    sync(results(record("big", status="failed", reason="no memory", metrics={}), skipped), root)
    before = runs_in(root)
    outcomes = [(before[k].info.status, before[k].data.tags["reason"]) for k in ("big", "native")]
    assert outcomes == [("FAILED", "no memory"), ("KILLED", "needs a booster")]
    sync(results(record("big", 0.4, config={"model": {"depth": 9}}), skipped), root)
    after = runs_in(root)["big"]
    assert (after.info.run_id, after.info.status) == (before["big"].info.run_id, "FINISHED")
    assert after.data.metrics["val_rmspe"] == 0.4 and "reason" not in after.data.tags
    assert after.data.params["model.depth"] == "9"


def test_trials_are_nested_and_superseded_with_their_run(root, first, record, results, runs_in):
    sync(results(record("tuned", trials=TRIALS)), root)
    runs = runs_in(root)
    good, bad = runs["tuned/0"], runs["tuned/1"]
    assert good.data.tags["mlflow.parentRunId"] == runs["tuned"].info.run_id
    assert good.data.params == {"trial": "0", "tried.depth": "3"}
    assert (good.data.metrics, bad.info.status) == ({"trial_error": 0.3}, "FAILED")
    sync(first, root)
    assert flagged(runs_in(root), "superseded") == {"tuned", "tuned/0", "tuned/1"}


@pytest.mark.parametrize("shared", [False, True])
def test_eight_jobs_and_an_empty_store_give_one_experiment_and_eight_runs(
    tmp_path, record, results, opened, runs_in, monkeypatch, shared
):
    if shared:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    eight = results(*(record(f"model{n}") for n in range(8)))
    roots = [tmp_path / str(n) if shared else tmp_path for n in range(8)]
    jobs = [FORK.Process(target=sync, args=(eight, root)) for root in roots]
    for job in jobs:
        job.start()
    assert [job.join() or job.exitcode for job in jobs] == [0] * 8
    with opened(tmp_path) as client:
        assert {each.name for each in client.search_experiments()} == {"Default", "demo"}
        client.set_experiment_tag("0", "makes", "the next sync look")
    sync(eight, roots[0])
    assert len(runs_in(tmp_path)) == 8


def killed_after(calls, *arguments):
    """Sync in a child that dies right after its n-th write. False if it had fewer."""

    def child():
        made = []

        def dying(method):
            def call(*args, **kwargs):
                made.append(method(*args, **kwargs))
                if len(made) == calls:
                    os.kill(os.getpid(), signal.SIGKILL)
                return made[-1]

            return call

        for name in ("create_run", "log_batch", "update_run", "delete_tag", "set_terminated"):
            setattr(MlflowClient, name, dying(getattr(MlflowClient, name)))
        sync(*arguments)

    job = FORK.Process(target=child)
    job.start()
    job.join()
    assert job.exitcode in (0, -signal.SIGKILL)
    return job.exitcode != 0


def contents(root):
    queries = (
        "SELECT name, status FROM runs",
        "SELECT name, key, value FROM runs JOIN params USING (run_uuid)",
        "SELECT name, key, step, value FROM runs JOIN metrics USING (run_uuid)",
        "SELECT name, key, value FROM runs JOIN tags USING (run_uuid) WHERE key NOT LIKE '%RunId'",
    )
    with closing(sqlite3.connect(root / "mlflow.db")) as database:
        tables = [sorted(database.execute(query)) for query in queries]
    return tables, sorted(file.read_text() for file in root.rglob("config.json"))


def test_a_kill_after_any_write_ends_like_an_undisturbed_sync(root, tmp_path, record, results):
    sync(results(record("big", status="failed", reason="no memory", metrics={})), root)
    final = results(record("big", history=[3, 2]), record("tuned", trials=TRIALS[:1]))
    undisturbed = shutil.copytree(root, tmp_path / "undisturbed")
    sync(final, undisturbed)
    calls = 1
    while killed_after(calls, final, copy := shutil.copytree(root, tmp_path / str(calls))):
        sync(final, copy)
        assert contents(copy) == contents(undisturbed)
        calls += 1
    assert calls > 10


def test_a_store_whose_creation_was_killed_does_not_count(tmp_path, first, runs_in):
    assert killed_after(1, first, tmp_path)
    assert not (tmp_path / "mlflow.db").exists()
    sync(first, tmp_path)
    assert {run.info.status for run in runs_in(tmp_path).values()} == {"FINISHED"}


def test_a_deleted_store_is_rebuilt_with_its_superseded_runs(root, first, record, runs_in):
    sync(first, root)
    (root / "mlflow.db").unlink()
    sync(first, root, [record("old"), record("cart", 0.2)])
    runs = runs_in(root)
    assert (set(runs), flagged(runs, "superseded")) == ({"cart", "mlp", "old"}, {"old"})


def test_a_damaged_store_is_kept_and_replaced(root, first, runs_in):
    cut = (root / "mlflow.db").read_bytes()[:50_000]
    (root / "mlflow.db").write_bytes(cut)
    sync(first, root)
    assert len(runs_in(root)) == 2
    assert (root / "mlflow.db.damaged-1").read_bytes() == cut


def test_a_moved_store_keeps_what_the_user_added(root, tmp_path, first, opened, runs_in):
    with opened(root) as client:
        cart = runs_in(client)["cart"]
        client.set_tag(cart.info.run_id, "mlflow.note.content", "too shallow")
        mine = client.create_run(cart.info.experiment_id, run_name="mine").info.run_id
        client.log_text(mine, "my file", "mine.txt")
    moved = root.rename(tmp_path / "new place? #1 100%20é")
    sync(first, moved)
    with opened(moved) as client:
        runs = runs_in(client)
    assert runs["cart"].data.tags["mlflow.note.content"] == "too shallow"
    assert "superseded" not in runs["mine"].data.tags
    assert runs["mine"].info.artifact_uri == (moved / "mlartifacts" / mine / "artifacts").as_uri()
    assert (moved / "mlartifacts" / mine / "artifacts" / "mine.txt").read_text() == "my file"
    assert not root.exists()


def test_any_folder_name_gets_one_store_and_no_stray_files(
    tmp_path, first, opened, runs_in, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    sync(first, Path("it's a b?c#d%41"))
    (folder,) = tmp_path.iterdir()
    assert folder.name == "it's a b?c#d%41"
    with opened(folder) as client:
        assert config_of(client, runs_in(client)["cart"])["config"] == first.records[0].config


def test_deleted_runs_experiments_and_artifacts_come_back(root, first, opened, runs_in):
    sync(first, root)
    with opened(root) as client:
        before = runs_in(client)
        client.delete_run(before["cart"].info.run_id)
        sync(first, root)
        assert len(runs_in(client)) == 2
        client.delete_experiment(before["cart"].info.experiment_id)
        shutil.rmtree(root / "mlartifacts")
        sync(first, root)
        after = runs_in(client)
        assert after["cart"].info.run_id == before["cart"].info.run_id
        assert config_of(client, after["mlp"])["config"] == first.records[1].config


def test_folders_that_share_a_store_mark_only_their_own_runs(
    root, tmp_path, record, results, runs_in, monkeypatch
):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{root}/mlflow.db")
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"

    def superseded_after(folder, *models):
        sync(results(*map(record, models), name="team"), folder)
        return flagged(runs_in(root, "team"), "superseded")

    assert superseded_after(ours, "a", "both") == set()
    assert superseded_after(theirs, "b", "both") == set()
    assert superseded_after(ours, "c") == {"a"}
    assert superseded_after(shutil.copytree(ours, tmp_path / "copy"), "d") == {"a"}
    assert superseded_after(theirs.rename(tmp_path / "moved"), "b") == {"a", "both"}


def test_another_folders_failure_does_not_undo_a_finished_run(
    root, tmp_path, record, results, runs_in, monkeypatch
):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{root}/mlflow.db")
    sync(results(record("mlp", status="failed", reason="no memory", metrics={})), tmp_path / "b")
    assert runs_in(root)["mlp"].info.status == "FINISHED"


def test_a_duplicate_left_by_a_race_is_removed(root, first, opened, runs_in):
    with opened(root) as client:
        cart = runs_in(client)["cart"]
        client.create_run(cart.info.experiment_id, tags={"catgrid.key": "cart"})
        sync(first, root)
        assert runs_in(client)["cart"].data.metrics == first.records[0].metrics
