import os
import random
import signal
import socket
import subprocess
import time

import pandas as pd
import pytest
from support import BIN, KEYS, ROOT, command, predictions, tracked, trained

HERE = os.pathsep.join([".", str(ROOT / "src")])
FRAGILE = """
import os, pathlib, signal
from sklearn.linear_model import Ridge

class Fragile(Ridge):
    def fit(self, X, y):
        fault = os.environ.get("FAULT")
        if fault == "error":
            raise RuntimeError("planted fault")
        if fault == "memory":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(X, y)
"""


def assert_undisturbed(out, finished):
    expected = predictions(finished[0] / "out")
    pd.testing.assert_frame_equal(predictions(out), expected, check_exact=True)
    logged = [tuple(run.data.params[key] for key in KEYS) for run in tracked(out)]
    assert sorted(logged) == sorted(set(expected[KEYS].itertuples(index=False, name=None)))


def test_a_failed_cell_is_reported_beside_the_rest_and_retried(copied, small, untracked):
    (copied / "conf/model").mkdir(parents=True)
    (copied / "conf/model/fragile.yaml").write_text("_target_: fragile.Fragile\n")
    (copied / "fragile.py").write_text(FRAGILE)
    words = [*small, "models=[cart,mlp,fragile]"]
    for fault, reason in {"error": "planted fault", "memory": "lack of memory"}.items():
        done = command(*words, cwd=copied, env={"PYTHONPATH": HERE, "FAULT": fault}, check=False)
        runs = pd.read_csv(copied / "out/runs.csv")
        failed = runs[runs["status"] != "ok"]
        assert done.returncode and list(failed["model"]) == ["fragile"] * 4
        assert failed["reason"].str.contains(reason).all() and runs["selected"].sum() == 2
        assert reason in (copied / "out" / failed["log"].iloc[0]).read_text()
    trained(copied / "out")
    command(*words, cwd=copied, env={"PYTHONPATH": HERE})
    assert len(trained(copied / "out")) == 4
    assert (pd.read_csv(copied / "out/runs.csv")["status"] == "ok").all()


def test_a_cut_off_record_is_trained_again_and_a_dead_server_loses_nothing(copied, small, finished):
    record = min((copied / "out/records").glob("*.parquet"))
    record.write_bytes(record.read_bytes()[:500])
    trained(copied / "out")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{closed.getsockname()[1]}"
        printed = command(*small, cwd=copied, env={"MLFLOW_TRACKING_URI": address}).stdout
    assert len(trained(copied / "out")) == 1 and address in printed
    assert_undisturbed(copied / "out", finished)


def start(words, folder):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(
        [BIN / words[0], *words[1:]], cwd=folder, start_new_session=True, **quiet
    )


@pytest.mark.slow
def test_two_commands_at_once_share_a_folder(fresh, small, finished):
    both = [start(small, fresh) for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert_undisturbed(fresh / "out", finished)


@pytest.mark.slow
def test_eight_kills_end_in_the_undisturbed_predictions(fresh, small, finished):
    rng, out = random.Random(0), fresh / "out"

    def progress():
        return {path for part in ("records", "work") for path in (out / part).rglob("*")}

    kills = 0
    while kills < 8:
        before, process = progress(), start(small, fresh)
        # Every other attempt first gets something done, so that the kills reach every stage.
        while kills % 2 and process.poll() is None and not progress() - before:
            time.sleep(0.02)
        try:
            assert process.wait(rng.uniform(0, 0.5 if kills % 2 else 3.5)) == 0
            for path in (out / "mlflow.db", out / "runs.csv", min(out.glob("records/*.parquet"))):
                path.unlink()
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            kills += 1
    command(*small, cwd=fresh)
    assert_undisturbed(out, finished)


@pytest.mark.slow
def test_it_carries_on_after_a_full_disk(fresh, small, finished):
    out = fresh / "out"
    out.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160k", "none", out]).returncode:
        pytest.skip("mounting a small disk takes root")
    try:
        full = command(*small, cwd=fresh, check=False)
        assert full.returncode and "No space left" in full.stdout
        subprocess.run(["mount", "-o", "remount,size=100m", out], check=True)
        command(*small, cwd=fresh)
        assert_undisturbed(out, finished)
    finally:
        subprocess.run(["umount", "--lazy", out], check=True)
