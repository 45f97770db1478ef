"""The predictions beside the truth, checked against scikit-learn. All data here is synthetic."""

import re

import numpy as np
import pandas as pd
import pytest
from report import made_up
from sklearn.metrics import confusion_matrix, precision_recall_curve

from catgrid.report.scores import Scores
from catgrid.report.sections import fit
from catgrid.tables.prepare import prepare


def exhibits(task):
    scores = Scores(task)
    return scores, {getattr(block, "name", ""): block for block in fit.fit(scores).blocks}


def test_the_worst_row_is_named_as_in_the_file_and_drawn_among_the_sample():
    task = made_up.saved(rows=3000)
    task.runs(task.selected)[1].test[5] = 999
    row = task.folds["2"].test[5]
    found = exhibits(task)[1]
    first = found["worst_rows"].rows[0]
    assert (first["Data row"], first["Predicted"]) == (f"Row {row + 1:,}", 999)
    assert first["“shop”"] == task.data.features["shop"][row] and found["worst_rows"].private
    points = found["predicted"].series[0].y
    assert max(points) == 999 and len(points) < 1600


def test_the_worst_rows_show_numbers_that_were_shifted_as_they_are_in_the_table():
    frame = pd.DataFrame({"time": 1_700_000_000 + 7 * np.arange(60), "y": np.arange(60) + 0.5})
    for row in exhibits(made_up.task(data=prepare(frame, "y")))[1]["worst_rows"].rows:
        assert row["“time”"] == str(frame["time"][int(row["Actual"])])


def test_the_confusion_and_the_curve_follow_the_weights_and_the_threshold():
    task = made_up.saved("f1", "ab", weighted=True)
    scores, found = exhibits(made_up.changed(task, lambda record: True, factors=[0.1, 0.9]))
    y, chance = scores.rows["y"], scores.gathered(lambda run: run.test[:, 1])
    counts = [list(row.values())[1:] for row in found["confusion"].rows]
    assert counts == pytest.approx(confusion_matrix(y, chance > 0.1, sample_weight=scores.weights))
    curve = found["precision_recall"].series[0]
    precision, recall, _ = precision_recall_curve(y, chance, sample_weight=scores.weights)
    apart = np.hypot(curve.x[:, None] - recall, curve.y[:, None] - precision)
    assert curve.x[-1] == 1 and apart.min(axis=1).max() < 1e-9


@pytest.mark.parametrize("boast", [1, 2])
def test_calibration_shows_chances_that_are_too_high_and_what_luck_explains(boast):
    task, rng = made_up.saved("logloss", "ab", rows=9000), np.random.default_rng(0)
    chance = rng.random(9000) / 2
    task.data.rows["y"] = 1.0 * (rng.random(9000) < chance)
    for run in task.runs(task.selected):
        said = boast * chance[task.folds[run.fold].test]
        run.test[:] = np.column_stack([1 - said, said])
    found = exhibits(task)[1]
    line = found["calibration"].series[0]
    off, luck = map(float, re.findall(r"(\d+\.\d) (?:percentage|off)", found[""]))
    assert off == pytest.approx(luck, rel=0.4) if boast == 1 else off > 10 * luck
    assert f"commonest would get {1 - task.data.rows['y'].mean():.1%}" in found[""]
    assert line.y == pytest.approx(line.x / boast, abs=0.05)
