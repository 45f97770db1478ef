import json
import multiprocessing
import os
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from mlflow import MlflowClient

from catgrid.tracking import moves, reconcile, store
from catgrid.tracking.sync import SYNCED, sync
from catgrid.workflow import messages

FORK = multiprocessing.get_context("fork")
TRIALS = [
    {"number": 0, "params": {"depth": 3}, "error": 0.3},
    {"number": 1, "params": {"depth": 9}, "error": float("nan")},
]


@pytest.fixture(scope="module")
def first(record, results):
    return results(record("cart", 0.2), record("mlp", 0.1))


@pytest.fixture
def root(tmp_path, first):
    """A folder that holds `first`."""
    sync(first, tmp_path / "results")
    return tmp_path / "results"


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
    monkeypatch.setattr(moves, "editing", lambda *_, **__: pytest.fail("opened MLflow"))
    assert "Logged" in sync(first, root)
    sync(other, root)


def test_mlflow_is_imported_late_and_with_its_telemetry_off():
    script = (
        "import os, sys, catgrid.tracking.sync\n"
        "assert 'mlflow' not in sys.modules\n"
        "sys.modules['mlflow'] = None\n"
        "try: import catgrid.tracking.ui\n"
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

        writes = "create_run log_batch delete_tag set_terminated create_logged_model log_outputs"
        for name in writes.split():
            setattr(MlflowClient, name, dying(getattr(MlflowClient, name)))
        sync(*arguments)

    job = FORK.Process(target=child)
    job.start()
    job.join()
    assert job.exitcode in (0, -signal.SIGKILL)
    return job.exitcode != 0


def contents(client):
    found = []
    for run in client.search_runs([client.get_experiment_by_name("demo").experiment_id]):
        number, data = run.info.run_id, run.data
        curves = {
            name: sorted((p.step, p.value) for p in client.get_metric_history(number, name))
            for name in data.metrics
        }
        tags = {k: v for k, v in data.tags.items() if not k.startswith("catgrid.folder.")}
        if parent := tags.get("mlflow.parentRunId"):
            info = client.get_run(parent).info
            tags["mlflow.parentRunId"] = (info.run_name, info.lifecycle_stage)
        files = [file.path for file in client.list_artifacts(number)]
        config = config_of(client, run) if "config.json" in files else files
        models = [
            client.get_logged_model(o.model_id)
            for o in client.get_run(number).outputs.model_outputs
        ]
        config = config, [(m.name, m.status, m.tags, m.params, len(m.metrics)) for m in models]
        times = (run.info.start_time, run.info.end_time)
        found.append((run.info.run_name, run.info.status, times, data.params, curves, tags, config))
    return sorted(found, key=lambda run: run[0])


@pytest.mark.parametrize("shared", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_kill_after_any_write_ends_like_an_undisturbed_sync(
    tmp_path, record, results, published, opened, monkeypatch, shared
):
    final = results(record("big", history=[3, 2]), record("tuned", trials=TRIALS[:1]))
    final = published(final, tmp_path / "out")

    def outcome(calls):
        root = tmp_path / str(calls)
        if shared:
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{root}/mlflow.db")
        sync(results(record("big", status="failed", reason="no memory", metrics={})), root)
        killed = killed_after(calls, final, root)
        sync(final, root)
        with opened(root) as client:
            return killed, contents(client)

    killed, undisturbed = outcome(1000)
    assert not killed
    for calls in range(1, 21, 1 if shared else 9):
        assert outcome(calls) == (True, undisturbed)


def test_runs_are_held_a_page_at_a_time(tmp_path, record, results, runs_in, monkeypatch):
    held, most = weakref.WeakValueDictionary(), []
    log = reconcile.Reconciler._log

    def watched(self, run, wanted):
        held.update({id(run): run, id(wanted): wanted})
        most.append(len(held))
        log(self, run, wanted)

    monkeypatch.setattr(reconcile.Reconciler, "_log", watched)
    monkeypatch.setattr(reconcile, "PAGE", 3)
    monkeypatch.setattr("catgrid.tracking.client.PAGE", 3)
    sync(results(*(record(f"m{k}") for k in range(10))), tmp_path)
    sync(results(*(record(f"m{k}") for k in range(1, 11))), tmp_path)
    runs = runs_in(tmp_path)
    assert len(runs) == 11 and flagged(runs, "superseded") == {"m0"}
    assert len(most) == 40 and max(most) <= 8


def test_a_store_whose_creation_was_killed_does_not_count(tmp_path, first, runs_in):
    assert killed_after(1, first, tmp_path)
    assert not (tmp_path / "mlflow.db").exists()
    sync(first, tmp_path)
    assert {run.info.status for run in runs_in(tmp_path).values()} == {"FINISHED"}


def test_a_deleted_store_is_rebuilt_with_its_superseded_runs(root, first, record, runs_in):
    sync(first, root)
    (root / "mlflow.db").unlink()
    sync(first, root, lambda: [record("old"), record("cart", 0.2)])
    runs = runs_in(root)
    assert (set(runs), flagged(runs, "superseded")) == ({"cart", "mlp", "old"}, {"old"})


def test_a_damaged_store_is_kept_and_replaced(root, first, runs_in):
    cut = (root / "mlflow.db").read_bytes()[:50_000]
    (root / "mlflow.db").write_bytes(cut)
    sync(first, root)
    assert len(runs_in(root)) == 2
    assert (root / "mlflow.db.damaged-1").read_bytes() == cut


@pytest.mark.parametrize("how", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_store_keeps_what_the_user_added(
    root, tmp_path, record, results, published, opened, runs_in, how
):
    current = results(record("cart"), record("tuned", trials=TRIALS, history=[3, 2]))
    current = published(current, tmp_path / "out")
    sync(current, root)
    with opened(root) as client:
        cart = runs_in(client)["cart"].info
        client.set_tag(cart.run_id, "mlflow.note.content", "too shallow")
        client.set_experiment_tag(cart.experiment_id, "mlflow.note.content", "my study")
        client.delete_run(runs_in(client)["mlp"].info.run_id)
        mine = client.create_run(cart.experiment_id, run_name="mine").info.run_id
        client.log_text(mine, "{}", "config.json")
        before = contents(client)
    moved = Path(how(root, tmp_path / "new place? #1 100%20é"))
    files = {file: file.stat().st_mtime_ns for file in root.rglob("*")}
    assert killed_after(4, current, moved)
    moves.repair(store.Store(moved / "mlflow.db"))  # as `catgrid ui` does
    with opened(moved) as client:
        assert contents(client) == before
    sync(current, moved)
    with opened(moved) as client:
        (model,) = client.search_logged_models([runs_in(client)["cart"].info.experiment_id])
        assert (moved / "mlartifacts/models" / model.model_id / "artifacts/MLmodel").is_file()
        assert contents(client) == before
        assert {each.name for each in client.search_experiments()} == {"Default", "demo"}
        assert client.get_experiment_by_name("demo").tags["mlflow.note.content"] == "my study"
        for run in runs_in(client).values():
            assert run.info.artifact_uri.startswith((moved / "mlartifacts").as_uri())
    assert not (moved / "mlartifacts" / mine).exists()
    assert {file: file.stat().st_mtime_ns for file in root.rglob("*")} == files


def test_a_move_keeps_logged_models_in_view_and_happens_once(root, tmp_path, first, opened):
    with opened(root) as client:
        client.create_logged_model(client.get_experiment_by_name("demo").experiment_id, "mine")
    moved = root.rename(tmp_path / "moved")
    sync(first, moved)
    (moved / SYNCED).unlink()
    sync(first, moved)
    with opened(moved) as client:
        active = [each.experiment_id for each in client.search_experiments()]
        assert len(active) == 3
        assert [model.name for model in client.search_logged_models(active)] == ["mine"]


def test_an_experiment_that_was_deleted_before_a_move_returns_in_the_new_place(
    root, tmp_path, first, opened, runs_in
):
    with opened(root) as client:
        client.delete_experiment(client.get_experiment_by_name("demo").experiment_id)
    sync(first, root.rename(tmp_path / "moved"))
    assert len(runs_in(tmp_path / "moved")) == 2 and not root.exists()


@pytest.mark.parametrize(
    ("name", "cache"),
    [("it's a b?c#d%41", "damaged"), ("""a'b"c""", "empty"), ("""é; "x'&y=1""", "unwritable")],
)
def test_any_folder_gets_one_store_whatever_the_cache_holds(
    tmp_path, first, opened, runs_in, monkeypatch, name, cache
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    if cache == "damaged":
        (tmp_path / "cache" / "catgrid").mkdir(parents=True)
        (tmp_path / "cache" / "catgrid" / f"mlflow-{version('mlflow')}.db").write_text("x" * 999)
    elif cache == "unwritable":
        (tmp_path / "cache").touch()
    (start := tmp_path / name).mkdir()
    monkeypatch.chdir(start)
    line = sync(first, Path(name))
    (folder,) = start.iterdir()
    monkeypatch.setattr(messages, "manifest", lambda _: {"answer": ""})
    said = messages.published(folder, folder, line, logged=True).splitlines()[-1]
    assert folder.name == name and shlex.split(said)[-3:] == ["catgrid", "ui", name]
    with opened(folder) as client:
        assert config_of(client, runs_in(client)["cart"])["config"] == first.records[0].config


def test_a_store_is_never_left_with_a_write_ahead_log(root, record, results, runs_in):
    with closing(sqlite3.connect(root / "mlflow.db")) as file:
        file.execute("PRAGMA journal_mode = WAL")
    sync(results(record("new")), root)
    assert (root / "mlflow.db").read_bytes()[18:20] == b"\1\1"  # with the log, these are 2
    assert "new" in runs_in(root)


def test_a_note_typed_during_a_sync_waits_and_is_kept(root, opened, runs_in):
    with opened(root) as browser, ThreadPoolExecutor() as pool:
        with moves.editing(store.Store(root / "mlflow.db")) as draft:
            cart = runs_in(browser)["cart"].info.run_id  # reading goes on
            typing = pool.submit(browser.set_tag, cart, "note", "mine")
            draft.set_tag(cart, "drafted", "true")
            assert wait([typing], timeout=0.3).not_done
        typing.result()
        assert {"note", "drafted"} <= runs_in(browser)["cart"].data.tags.keys()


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


def test_a_run_that_is_listed_on_two_pages_is_no_duplicate(
    root, record, results, runs_in, monkeypatch
):
    listed = reconcile.all_runs
    monkeypatch.setattr(reconcile, "all_runs", lambda *given: [*listed(*given)] * 2)
    sync(results(record("cart", 0.2)), root)
    assert flagged(runs_in(root), "superseded") == {"mlp"}


def test_a_store_is_written_whatever_pool_mlflow_is_told_to_use(
    tmp_path, first, runs_in, monkeypatch
):
    monkeypatch.setenv("MLFLOW_SQLALCHEMYSTORE_POOLCLASS", "NullPool")
    sync(first, tmp_path)
    assert set(runs_in(tmp_path)) == {"cart", "mlp"}
