"""Change one thing at a time, and exactly the results that depend on it get new keys."""

from pathlib import Path

import pytest
from support import ROOT, sales

from catgrid.core import code
from catgrid.core.files import digest
from catgrid.workflow.planning import make_plan
from catgrid.workflow.request import Request
from catgrid.workflow.steps import build_task


def everything(encoding, model):
    return True


def nothing(encoding, model):
    return False


def models(*names):
    return lambda encoding, model: model in names


def encodings(*names):
    return lambda encoding, model: encoding in names


def network(encoding, model):
    return model == "mlp" or encoding == "embedding"


OVERRIDES = {
    "model.xgboost.depth=2": models("xgboost"),
    "model.catboost.l2=5": models("catboost"),
    "model.oblivious.min_leaf=12": models("oblivious"),
    "model.mlp.epochs=2": network,
    "model.mlp.search.mask.high=0.4": nothing,
    "encoding.embedding.width=2": encodings("embedding"),
    "encoding.target_stat.smoothing=3": encodings("target_stat"),
    "task.table.scale=log": everything,
    "task.table.drop=[colour]": everything,
    "task.table.split.seed=2": everything,
    "threads=3": everything,
    "runs_per_job=2": nothing,
    "slurm.account=lab": nothing,
    "report.title=Other": nothing,
    "seeds=[1,0]": nothing,
    "tune=2": nothing,
    "models=[mlp,frugal,cart,oblivious,xgboost,catboost]": nothing,
    "encodings=[hashed,one_hot,embedding,target_stat,none]": nothing,
}
MODULES = {
    "models/xgboost.py": models("xgboost"),
    "models/catboost.py": models("catboost"),
    "models/mlp_optimiser.py": network,
    "trees/grower.py": models("cart", "oblivious"),
    "encodings/statistics.py": encodings("target_stat"),
    "encodings/embedding.py": encodings("embedding"),
    "encodings/dictionary.py": everything,
    "outcome.py": everything,
    "report/render.py": nothing,
    "tracking/sync.py": nothing,
    "tables/numbers.py": nothing,
    "engine/schedule.py": nothing,
}


def keys(folder, overrides="", table=None, **saving):
    """Each run's key, and the name of its job on a cluster."""
    (sales(60) if table is None else table).to_csv(folder / "t.csv", index=False, **saving)
    options = {"path": str(folder / "t.csv"), "target": "price"}
    request = Request(
        "compare",
        results=str(folder),
        overrides=["models=[cart,oblivious,xgboost,catboost,mlp]", *overrides.split()],
        table=options,
    )
    plan = make_plan(request, spread=True)
    task = build_task("table", plan.config)
    jobs = plan.jobs["train"].values()
    return {run: (plan.grid.key(task, run), job.name) for job in jobs for run in job.runs["table"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("keys")


@pytest.fixture(scope="module")
def before(folder):
    return keys(folder)


def check(before, after, affected):
    for run, (key, job) in before.items():
        assert (after[run][0] != key) == affected(*run[:2]), run
        assert after[run][0] == key or after[run][1] != job, "its job would not run again"


@pytest.mark.parametrize("override", OVERRIDES)
def test_one_override_at_a_time(folder, before, override):
    check(before, keys(folder, override), OVERRIDES[override])


@pytest.mark.parametrize("module", MODULES)
def test_one_module_at_a_time(folder, before, monkeypatch, module):
    read, edited = code._read, ROOT / "src/catgrid" / module

    def read_edited(path: Path):
        content, imports = read(path)
        return digest(content) if path.samefile(edited) else content, imports

    monkeypatch.setattr(code, "_read", read_edited)
    check(before, keys(folder), MODULES[module])


def test_one_changed_value_changes_every_key(folder, before):
    table = sales(60)
    table.loc[7, "size"] += 1
    check(before, keys(folder, table=table), everything)


def test_the_same_values_saved_another_way_elsewhere_change_none(tmp_path, before):
    check(before, keys(tmp_path, table=sales(60).iloc[:, ::-1], sep=";", decimal=","), nothing)
