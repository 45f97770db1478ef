"""Change one thing at a time, and exactly the results that depend on it get new keys."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, sales

from catgrid.core import code
from catgrid.core.files import digest
from catgrid.workflow.plan import make_plan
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
    "model.xgboost.depth": (st.integers(1, 5), models("xgboost")),
    "model.catboost.l2": (st.integers(4, 99), models("catboost")),
    "model.oblivious.min_leaf": (st.integers(11, 99), models("oblivious")),
    "model.mlp.epochs": (st.integers(1, 9), network),
    "model.mlp.search.mask.high": (st.just(0.4), nothing),
    "encoding.embedding.width": (st.integers(1, 7), encodings("embedding")),
    "encoding.target_stat.smoothing": (st.integers(2, 99), encodings("target_stat")),
    "task.table.scale": (st.just("log"), everything),
    "task.table.drop": (st.just("[colour]"), everything),
    "task.table.split.seed": (st.integers(1, 99), everything),
    "threads": (st.integers(2, 8), everything),
    "runs_per_job": (st.integers(1, 9), nothing),
    "slurm.account": (st.just("lab"), nothing),
    "report.title": (st.just("Other"), nothing),
    "seeds": (st.just("[1,0]"), nothing),
    "tune": (st.integers(1, 9), nothing),
    "models": (st.just("[mlp,frugal,cart,oblivious,xgboost,catboost]"), nothing),
    "encodings": (st.just("[hashed,one_hot,embedding,target_stat,none]"), nothing),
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


@given(st.data())
def test_one_override_at_a_time(folder, before, draws):
    name = draws.draw(st.sampled_from(sorted(OVERRIDES)))
    values, affected = OVERRIDES[name]
    check(before, keys(folder, f"{name}={draws.draw(values)}"), affected)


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
