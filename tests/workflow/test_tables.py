"""An experiment whose tables are downloaded, here from a server on this machine."""

import hashlib
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml
from counties.sources.loopback import serving
from support import config, dataset, sales, trained

import catgrid
from catgrid.core.errors import CatgridError
from catgrid.downloads import File, fetch, web
from catgrid.engine.grid import Cell
from catgrid.workflow import jobs, session, stored
from catgrid.workflow.planning import make_plan
from catgrid.workflow.progress import Progress
from catgrid.workflow.request import Request
from catgrid.workflow.sample import sample

TABLE = sales(200).to_csv(index=False).encode()
PINNED = hashlib.sha256(TABLE).hexdigest()


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(f"data/{name}.csv", content)
    return stream.getvalue()


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as site:
        yield site


@pytest.fixture
def run(site, tmp_path):
    """Runs, in this process, each job that Snakemake would. Every table has its name's address."""

    def run(*names):
        tasks = {
            name: {
                "download": {"url": f"{site.url}/{name}", "sha256": PINNED, "member": "data/a.csv"},
                "table": {"path": f"{name}.csv", "target": "price"},
            }
            for name in names
        }
        experiment = {"defaults": [*({f"/task@task.{n}": "table"} for n in names), "_self_"]}
        experiment |= {"tasks": list(names), "task": tasks, "report": {"kind": "tables"}}
        experiment |= {"encodings": ["one_hot"], "models": ["xgboost"], "seeds": [0], "folds": 2}
        (tmp_path / "conf/experiment").mkdir(parents=True, exist_ok=True)
        text = yaml.dump(experiment | {"explain": False, "max_rows": 100})
        (tmp_path / "conf/experiment/mine.yaml").write_text(f"# @package _global_\n{text}")
        plan = make_plan(Request("mine", cwd=str(tmp_path)))
        for rule in ("download", "dataset", "train", "finish", "report"):
            for job in plan.jobs[rule].values():
                if not plan.output(rule, job.name).exists():
                    jobs.RULES[rule](plan, job, *["1", "1"] * (rule == "train"))
        jobs.publish(plan, job)
        return plan

    return run


def test_a_table_that_cannot_be_fetched_is_named_and_a_new_one_alone_is_trained(site, run):
    site.answers = {name: [zipped(a=TABLE, b=b"other")] for name in ("first", "added")}
    site.answers["altered"] = [zipped(a=TABLE + b"shop 1,red,1,1\n")]
    plan = run("first", "gone", "altered")
    assert len(trained(plan.folder)) == 2 and session.is_due(plan, "download")
    assert not session.is_due(plan, "download", plan.only("download", "first"))
    said = stored.render_again(plan.folder)
    assert "gone is left out, as it could not be fetched: 404" in said
    assert "altered is left out, as it could not be fetched: its SHA-256 starts" in said
    run("first", "added")
    assert len(trained(plan.folder)) == 2 and site.asked.count("first") == 1
    rows = pd.read_parquet(plan.folder / "predictions.parquet").groupby("task")["row"].nunique()
    assert rows.to_dict() == {"first": 100, "added": 100}


def test_with_no_table_at_all_it_says_what_to_do(run):
    with pytest.raises(CatgridError, match=r"No table could be fetched. For gone: 404.*mirror="):
        run("gone")


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (zipped(b=TABLE), "the archive has no files named like data/a.csv"),
        (zipped(a=TABLE)[:-40], "the archive cannot be unpacked"),
        (zipped(a=TABLE * 9), "when unpacked"),
        (b"<html>Sign in</html>", "not an archive"),
    ],
    ids=["no member", "cut off", "too large", "a page"],
)
def test_a_bad_archive_leaves_no_file(site, tmp_path, monkeypatch, answer, why):
    monkeypatch.setattr(web, "MAX_BYTES", len(TABLE))
    site.answers["*"] = [answer]
    file = File("a.csv", f"{site.url}/a.zip", sha256=PINNED, member="data/a.csv")
    receipt = fetch([file], tmp_path, None, "publisher", True)["files"]["a.csv"]
    assert why in receipt["failed"]["publisher"] and not list(tmp_path.iterdir())


def test_a_mirror_holds_the_table_unpacked(site, tmp_path):
    site.answers["a.csv"] = [TABLE]
    file = File("a.csv", f"{site.url}/a.zip", sha256=PINNED, member="data/a.csv")
    fetch([file], tmp_path, site.url, "publisher", True)
    assert (tmp_path / "a.csv").read_bytes() == TABLE and site.asked == ["a.csv"]


def test_a_sample_keeps_groups_whole_and_forgets_the_levels_that_it_lacks():
    groups = pd.Categorical([f"g{k % 50}" for k in range(200)])
    data = dataset(pd.DataFrame({"shop": groups}), np.arange(200), group=groups)
    small, large = sample(data, 40), sample(data, 80)
    assert small.features["shop"].value_counts().tolist() == [4] * 10
    assert {*small.rows["row"]} < {*large.rows["row"]} and sample(data, 200) is data
    assert small.rows["y"].tolist() == sorted(small.rows["row"])
    assert "Only 40 of the 200 rows" in small.about.notes[-1]


def test_the_study_pins_every_table_of_the_suite(real_data):
    suite = pd.read_csv(real_data / "SUITE.tsv", sep="\t", index_col="name")
    hashes = pd.read_csv(real_data / "MANIFEST.tsv", sep="\t", index_col="file")["sha256"]
    tasks = config(experiment="tables").task
    found = {name: (task.table.target, task.download.sha256) for name, task in tasks.items()}
    assert found == {t.Index: (t.target, hashes[f"tables/{t.file}"]) for t in suite.itertuples()}


def test_another_model_can_be_chosen_under_the_report_for_many_tables(tmp_path):
    grid = {"encodings": ["none", "one_hot"], "models": ["linear"], "folds": 2}
    sales().to_csv(path := tmp_path / "sales.csv", index=False)
    first = catgrid.compare(path, "price", out=tmp_path / "out", report={"kind": "tables"}, **grid)
    stored.choose(tmp_path / "out", Cell("none", "linear"), Progress(), 1)
    shops = sales().assign(size=2.0, colour="red")
    assert first.predict(shops)["prediction"].nunique() > 1
    assert catgrid.load(tmp_path / "out").predict(shops)["prediction"].nunique() == 1
