"""One level of folds: whatever is chosen for a fold is chosen on the others."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import MODELS, config, dataset, run_cell, sales, task_of

from catgrid.engine import derived, pooling
from catgrid.engine.record import BLEND, Record
from catgrid.engine.results import TaskResults
from catgrid.store import records

SETTINGS = config(
    "task.table.validation=folds model.mlp.min_steps=40",
    f"models=[{','.join(MODELS)},cart_boosted]",
)
COSTS = dict.fromkeys(("encode_s", "fit_s", "peak_mb"), 1.0)


def guesses(seed, cells=12, rows=300):
    """A task of pure noise, and cells whose predictions at every stage are noise too."""
    rng = np.random.default_rng(seed)
    task = task_of(SETTINGS, dataset(pd.DataFrame({"x": np.arange(rows)}), rng.normal(size=rows)))
    made = []
    for cell in range(cells):
        for fold in task.folds:
            stages = dict(enumerate(rng.normal(0, 0.1, (8, len(fold.test))), 1))
            names = f"{cell} {fold.name}", "table", "e", f"m{cell}", fold.name, 0
            made.append(Record(*names, metrics=COSTS, test=stages[1], stages=stages))
    return task, made


def results(task, made):
    settled = pooling.settle(task, made)
    folds, every = (
        {fold.name: fold for fold in task.folds},
        settled + derived.records(task, settled, True),
    )
    return TaskResults("table", {"validation": "folds"}, task.data, folds, every)


def test_a_folds_own_targets_choose_neither_its_rounds_its_weights_nor_its_cell():
    task, made = guesses(0)
    before, first = results(task, made), task.folds[0]
    y = task.data.rows["y"].to_numpy().copy()
    y[first.test] = made[0].stages[3] * 10
    task.data = replace(task.data, rows=task.data.rows.assign(y=y))
    after = results(task, made)
    pairs = [
        pair for pair in zip(before.records, after.records, strict=True) if not pair[0].is_baseline
    ]
    changed = {old.fold for old, new in pairs if not np.array_equal(old.test, new.test)}
    assert first.name not in changed and changed and BLEND in {old.cell for old, _ in pairs}
    assert before.validation.loc[first.name].idxmin() == after.validation.loc[first.name].idxmin()


def test_on_noise_the_stated_error_does_not_beat_the_truth_though_the_luckiest_cell_does():
    stated, luckiest = [], []
    for seed in range(12):
        task, made = guesses(seed)
        found, truth = results(task, made), np.mean(task.data.rows["y"] ** 2)
        errors = pd.Series(
            {(r.cell, r.fold): r.metrics["rmse"] ** 2 / truth for r in found.records}
        )
        stated.append(np.mean([errors[cell, fold] for fold, cell in found.choices.items()]))
        luckiest.append(errors.groupby(level=0).mean().min())
    assert np.mean(luckiest) < 0.995 < np.mean(stated)


@pytest.mark.parametrize("model", ["cart", "cart_boosted", "xgboost", "catboost"])
def test_a_stage_is_the_model_with_so_many_rounds(model, tmp_path):
    table = sales()
    data = dataset(table.drop(columns="price"), table["price"] > 200, classes="ab")
    found = run_cell(SETTINGS, data, "one_hot", model)
    rounds = sorted(found["stages"])[1]
    assert max(found["stages"]) >= found["metrics"]["rounds"]
    size = "depth" if model == "cart" else "n_trees"
    fixed = config(
        f"task.table.validation=folds models=[{model}]",
        f"model.{model}.{size}={rounds} model.{model}.patience=null",
    )
    expected = run_cell(fixed, data, "one_hot", model)["test"]
    np.testing.assert_allclose(found["stages"][rounds], expected, rtol=1e-6)
    saved = Record("k", "t", "e", "m", "1", 0, **{k: found[k] for k in ("val", "test", "stages")})
    records.save(saved, tmp_path)
    np.testing.assert_equal(records.find(tmp_path, "k").stages, saved.stages)


@pytest.mark.parametrize("model", MODELS)
def test_test_targets_change_no_stage_that_both_fits_reach(model):
    table = sales()
    data = dataset(table.drop(columns="price"), table["price"], group=np.arange(400) // 40)
    tested = table.index.isin(task_of(SETTINGS, data).folds[-1].test)
    y = table["price"].mask(tested, table["price"].to_numpy()[::-1])
    true, false = (
        run_cell(SETTINGS, d, "target_stat", model)
        for d in (data, replace(data, rows=data.rows.assign(y=y)))
    )
    reached = sorted(true["stages"].keys() & false["stages"].keys())[:-1]
    assert reached or model == "mlp"
    for one, other in [(true["stages"][n], false["stages"][n]) for n in reached] or [
        (true["test"], false["test"])
    ]:
        np.testing.assert_array_equal(one, other)
