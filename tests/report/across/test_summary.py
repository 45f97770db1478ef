import weakref
from dataclasses import replace

import pandas as pd
import pytest
from report import made_up

from catgrid.report import predictions
from catgrid.report.across.summary import summarise
from catgrid.report.render import render
from catgrid.report.scores import Scores
from catgrid.store import records, results

CELLS = {("one_hot", "mlp"): (0.05, 1), ("poor", "mlp"): (0.2, 1)}


def test_levels_are_counted_in_the_training_rows_and_new_ones_in_the_test_rows():
    data = made_up.table(400)
    data.features["shop"] = pd.Categorical([f"{k}" if k < 100 else "big" for k in range(400)])
    summary = summarise(Scores(made_up.task(data=data, grid=CELLS, folds=2)), [])
    traits = {"rows": 200, "levels": 51, "rows_per_level": 200 / 51, "text": 0, "new": 0.25}
    assert summary.traits == pytest.approx(traits)
    assert list(summary.by_level.index) == ["known", "new"]


def test_a_cell_that_failed_in_one_fold_has_failed_on_the_table():
    task = made_up.failed(made_up.task(grid=CELLS), lambda r: (r.encoding, r.fold) == ("poor", "2"))
    summary = summarise(Scores(task), [])
    assert (summary.failed, list(summary.test)) == ([("poor", "mlp")], [("one_hot", "mlp")])


def test_tables_of_any_metric_are_reported_with_two_in_memory_at_most(tmp_path, monkeypatch):
    monkeypatch.setattr(predictions, "GROUP_VALUES", 1000)
    held, most, tasks = weakref.WeakValueDictionary(), [], []

    def watched(load):
        found = load()
        held[len(most)] = found.records[0].test
        most.append(len(held))
        return found

    for k in range(11):
        data = made_up.table(60, classes="ab" * (k % 2))
        results.save_task(task := made_up.task(f"t{k}", data, CELLS, 2, [0]), tmp_path)
        for record in task.records:
            records.save(record, tmp_path / "records")
        task = results.load_task(task.name, tmp_path, tmp_path / "records", whole=False)
        assert task.records[0].test is None and task.data.features.empty
        tasks.append(replace(task, reload=lambda load=task.reload: watched(load)))
    said = render(made_up.results(*tasks, kind="tables"), out := tmp_path / "out")
    assert "First over 11 tables: a plain neural network with one-hot." in said and max(most) <= 2
    assert len(pd.read_parquet(out / "predictions.parquet")) == 11 * 60 * len(CELLS)
    assert set(pd.read_csv(out / "tables/tasks.csv")["Test rows"]) == {60}
    assert "t10: RMSE" in (out / "report.html").read_text()
