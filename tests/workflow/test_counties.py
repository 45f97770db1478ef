import json
import shutil
import threading
from contextlib import nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from support import ROOT, command, config, predictions, task_of, trained

from catgrid.core.errors import CatgridError
from catgrid.encodings import saved_file
from catgrid.store import embeddings, results
from catgrid.workflow import launch
from catgrid.workflow.reproduce import pack, reproduce

GRID = "test_years=[2018] encodings=[embedding,none] models=[cart] model.mlp.epochs=2"


def snakemake(folder, *options, flags=(), **more):
    words = ["snakemake", *flags, "--config", f"results={folder}", *options]
    return command(*words, cwd=ROOT, **more)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two words")
    snakemake(folder, "experiment=demo", f"set={GRID}")
    return folder


def test_the_demo_finds_the_planted_effects_and_says_that_it_is_synthetic(demo):
    cells = pd.read_csv(demo / "demo/comparison.csv").set_index(["task", "encoding", "model"])
    assert (
        cells["rmspe"]["level", "embedding", "cart"] < 0.9 * cells["rmspe"]["level", "none", "cart"]
    )
    for name in ("comparison.md", "report.html", "runs.csv", "outlook.csv"):
        assert "synthetic" in (demo / "demo" / name).read_text().lower()
    assert not (demo / "downloads").exists()
    assert "Nothing to be done" in snakemake(demo, "experiment=demo", f"set={GRID}").stdout


def test_reproduce_names_the_number_that_differs(demo, tmp_path):
    for name in ("experiment.json", "runs.csv"):
        shutil.copy(demo / "demo" / name, tmp_path)
    words = ["catgrid", "reproduce", tmp_path, f"results={demo}"]
    runs = pd.read_csv(tmp_path / "runs.csv", dtype=str)
    rounded = float(runs["rmse"][0]) * (1 + 1e-14)
    runs.assign(rmse=[rounded, "0.123", *runs["rmse"][2:]]).to_csv(
        tmp_path / "runs.csv", index=False
    )
    pack(tmp_path)
    assert not (tmp_path / "runs.csv").exists()
    done = command(*words, check=False)
    assert done.returncode and done.stdout.index("0.123") < done.stdout.index(str(rounded))
    assert "Different: 2 numbers, 1 of them only by rounding." in done.stdout
    shutil.copy(demo / "demo/runs.csv", tmp_path)
    assert "is the same" in command(*words).stdout
    assert not (demo / "demo/differences.csv").exists()


def test_reproduce_compares_a_rerun_in_which_runs_failed_but_not_one_that_broke_off(
    demo, tmp_path, monkeypatch, capsys
):
    for name in ("experiment.json", "runs.csv"):
        shutil.copy(demo / "demo" / name, tmp_path)
    monkeypatch.setattr(launch, "snakemake", lambda *_: 1)
    assert reproduce(tmp_path, {"results": str(demo), "set": ""}, []) == 0
    assert "is the same" in capsys.readouterr().out
    assert reproduce(tmp_path, {"results": str(demo), "set": "seeds=[7]"}, []) == 1
    assert not capsys.readouterr().out


@pytest.mark.slow
def test_a_national_change_moves_the_outlook_and_fits_nothing(demo, tmp_path):
    shutil.copytree(demo / "demo", tmp_path / "demo", symlinks=True)
    fitted = sorted(tmp_path.glob("demo/**/conclusions/*"))
    trained(tmp_path / "demo")
    snakemake(tmp_path, "experiment=demo", f"set={GRID} task.forecast.report.national_change=-0.1")
    assert not trained(tmp_path / "demo")
    assert fitted and fitted == sorted(tmp_path.glob("demo/**/conclusions/*"))
    assert set(pd.read_csv(tmp_path / "demo/outlook.csv")["national_change"]) == {-0.1}


def test_a_saved_table_serves_only_later_periods(demo, tmp_path):
    found = results.load(demo / "demo").tasks["level"]
    task = task_of(config(GRID, experiment="demo"), found.data, "level")
    vectors, seen = saved_file.load(demo / "demo/embeddings/level.parquet")
    assert seen["through"] == 2017 * 12 + 11
    for months, period in (1, "test"), (0, "validation"), (-12, None):
        saved_file.save(
            tmp_path / "e.parquet", vectors, seen | {"through": seen["through"] + months}
        )
        with pytest.raises(CatgridError, match=f"{period} period") if period else nullcontext():
            embeddings.refuse_leaking(tmp_path / "e.parquet", task)


@pytest.mark.slow
def test_study_runs_from_a_mirror_on_loopback(real_data, tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=real_data / "mirror")
    grid = "set=tasks=[forecast] test_years=[2018] seeds=[0] encodings=[one_hot] models=[xgboost]"
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        snakemake(
            tmp_path, "experiment=study", f"mirror=http://127.0.0.1:{server.server_port}", grid
        )
        server.shutdown()
    errors = pd.read_csv(tmp_path / "study/comparison.csv").set_index("model")["rmspe"]
    assert errors["naive_last"] == pytest.approx(0.096, abs=0.0005)
    assert 0.06 < errors["xgboost"] < 0.074
    assert (predictions(tmp_path / "study").groupby("model").size() == 11_621).all()
    manifest = json.loads((tmp_path / "study/experiment.json").read_text())
    assert manifest["data"]["Sale_Prices_County.csv"].startswith("9dcf3ab8")


@pytest.mark.slow
def test_a_changed_source_file_retrains_only_what_uses_it(real_data, tmp_path):
    mirror = shutil.copytree(
        real_data / "mirror", tmp_path / "mirror", copy_function=shutil.copyfile
    )
    sources = "sources=[zillow_sale_price,census_states,census_centroids,fred_prime]"
    grid = f"set={sources} test_years=[2017] seeds=[0] encodings=[none] models=[cart]"
    options = [f"mirror={mirror}", grid + " tasks=[forecast,level] task.level.drop=[]"]
    snakemake(tmp_path, *options)
    assert len(trained(tmp_path / "current")) == 2
    prime = mirror / "MPRIME.csv"
    prime.write_text(prime.read_text().replace("2014-06-01,3.25", "2014-06-01,4.25"))
    printed = snakemake(tmp_path, *options).stdout
    assert len(trained(tmp_path / "current")) == 1 and "1 run on County price level" in printed


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags", [("--workflow-profile", "slurm"), ("--profile", "workflow/profiles/slurm")]
)
def test_slurm_gives_the_local_predictions(demo, tmp_path, slurm, flags):
    before = slurm()
    snakemake(tmp_path, "experiment=demo", f"set={GRID} tasks=[level]", flags=flags)
    local = predictions(demo / "demo").query("task == 'level'").reset_index(drop=True)
    pd.testing.assert_frame_equal(predictions(tmp_path / "demo"), local, check_exact=True)
    submitted = " ".join(slurm() - before)
    assert "train" in submitted and "download" not in submitted and "track" not in submitted
