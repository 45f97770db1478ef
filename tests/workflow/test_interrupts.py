"""However a rerun ends, the earlier model and report stay, or the new ones are whole."""

import os
import random
import signal
import subprocess
import time

import psutil
import pytest
from support import BIN, command, contents

from catgrid.saved.predictor import Predictor
from catgrid.store import ownership

pytestmark = pytest.mark.slow
WAYS = {"here": [], "through Snakemake": ["--keep-going"]}


def start(words, folder):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(
        [BIN / words[0], *words[1:]], cwd=folder, start_new_session=True, **output
    )


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM"])
def test_an_interrupt_ends_training_at_once_and_says_how_to_resume(copied, small, way, ending):
    before, out = contents(copied / "out"), copied / "out"
    endless = ["models=[mlp]", "model.mlp.min_steps=1000000", "model.mlp.max_steps=1000000"]
    process = start([*small, *endless, *WAYS[way]], copied)
    while "Training" not in process.stdout.readline():
        assert process.poll() is None
    time.sleep(2)
    family, records = psutil.Process(process.pid).children(recursive=True), {*out.glob("records/*")}
    os.killpg(process.pid, signal.SIGINT) if ending == "Ctrl-C" else process.terminate()
    said = process.communicate(timeout=15)[0]
    assert process.returncode and "the same command resumes" in said and "Traceback" not in said
    assert contents(out) == before and {*out.glob("records/*")} == records
    assert family and not [p for p in psutil.wait_procs(family, 5)[1] if p.status() != "zombie"]


def test_killing_the_command_alone_ends_its_workers(copied, small):
    process = start([*small, "model.mlp.min_steps=1000000", "model.mlp.max_steps=1000000"], copied)
    while "Training" not in process.stdout.readline():
        assert process.poll() is None
    time.sleep(2)
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate(timeout=15)
    assert family and not [p for p in psutil.wait_procs(family, 5)[1] if p.status() != "zombie"]


def test_signals_at_random_moments_leave_a_model_that_fits_its_report(copied, small, untracked):
    rng, out = random.Random(0), copied / "out"
    grids = [[*small, f"models=[{model}]"] for model in ("cart", "mlp")]
    editions = []
    for words in grids:
        command(*words, cwd=copied)
        editions.append(contents(out))
    for ending in [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]:
        shown = int(b"mlp" in (out / "runs.csv").read_bytes())
        process = start(grids[1 - shown], copied)
        # Signals are aimed at the moments in which the results are written and replaced.
        while process.poll() is None and not (out / ownership.SWAP).exists():
            time.sleep(0.001)
        time.sleep(rng.uniform(0, 1))
        if process.poll() is None:
            os.killpg(process.pid, ending)
        process.communicate(timeout=30)
        now = contents(out)
        edition = editions[b"mlp" in now["runs.csv"]]
        assert now.keys() == edition.keys() and Predictor.load(out)
        for name in ("model/data/predictor.zip", "model/MLmodel", "report.html", "comparison.csv"):
            assert now[name] == edition[name]
    command(*grids[0], cwd=copied)
    assert contents(out)["report.html"] == editions[0]["report.html"]
