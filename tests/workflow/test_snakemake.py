"""The workflow as Snakemake's own users drive it."""

import re
import shutil

import pytest
from support import ROOT, command, contents, predictions, trained

GRID = "set=tasks=[forecast] test_years=[2018] encodings=[none] models=[cart] explain=false"
pytestmark = pytest.mark.slow


def snakemake(folder, *words, more="", **options):
    return command("snakemake", *words, "--config", f"{GRID} {more}", cwd=folder, **options).stdout


def snapshot(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A folder with the workflow, in which one file has been asked for."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "workflow", folder / "workflow")
    snakemake(folder, "results/demo/comparison.csv")
    return folder


@pytest.fixture
def made(checkout, tmp_path):
    shutil.copytree(checkout, tmp_path, dirs_exist_ok=True)
    trained(tmp_path / "results/demo")
    return tmp_path


def test_asking_for_a_file_makes_it_for_the_config_of_the_day(made):
    target = made / "results/demo/comparison.csv"
    assert "oblivious" not in target.read_text() and not (made / "results/mlflow.db").exists()
    assert "Nothing to be done" in snakemake(made, "results/demo/comparison.csv")
    shutil.rmtree(made / ".snakemake")
    snakemake(made, "results/demo/comparison.csv", more="models=[cart,oblivious]")
    assert "oblivious" in target.read_text()
    assert trained(made / "results/demo") == [("none", "oblivious")]
    snakemake(made, "results/demo/comparison.csv")
    assert "oblivious" not in target.read_text() and not trained(made / "results/demo")


def test_forcing_train_retrains_to_the_same_bits(made):
    before = predictions(made / "results/demo")
    snakemake(made, "results/demo/runs.csv", "-R", "train")
    assert trained(made / "results/demo") == [("none", "cart")]
    assert predictions(made / "results/demo").equals(before)


def test_a_lost_record_is_trained_again(made):
    next((made / "results/demo/records").glob("*.parquet")).unlink()
    snakemake(made, "results/demo/runs.csv")
    assert trained(made / "results/demo") == [("none", "cart")]


def test_a_dry_run_changes_nothing_even_when_jobs_are_due(made):
    (made / "results/demo/runs.csv").unlink()
    before = snapshot(made / "results")
    assert re.search(r"(?m)^publish +1", snakemake(made, "-n", "results/demo/report.html"))
    for words in (["run", "experiment=demo"], ["run", "experiment=demo", "results=new"]):
        assert re.search(r"(?m)^train +1", command("catgrid", *words, "-n", cwd=made).stdout)
    assert snapshot(made / "results") == before and not (made / "new").exists()


def test_the_dag_is_small_and_the_report_holds_the_results(made):
    graph = command("snakemake", "--dag", "--config", "experiment=study", cwd=made).stdout
    assert len(re.findall("label =", graph)) == 11 and "task: level" in graph
    snakemake(made, "results/demo/report.html", "--report", "all.zip")
    shutil.unpack_archive(made / "all.zip", made / "all")
    assert {"comparison.csv", "report.html"} <= {path.name for path in made.glob("all/*/data/**/*")}


def test_a_failed_job_ends_in_one_summary_and_keeps_the_results(made):
    before = contents(made / "results/demo")
    words = ["catgrid", "run", "experiment=demo", GRID, "test_years=[2030]"]
    done = command(*words, cwd=made, check=False)
    assert done.returncode and done.stdout.count("2030 has no test rows") == 1
    assert len(done.stdout.splitlines()) < 6 and contents(made / "results/demo") == before
