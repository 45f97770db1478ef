"""The rules for very large tables, on small ones under lowered limits."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from support import config, dataset, sales, task_of

from catgrid.engine import shortcuts
from catgrid.engine.conclusion import conclude
from catgrid.engine.grid import Grid
from catgrid.engine.shelf import Shelf
from catgrid.engine.splits import TableSplit, forward
from catgrid.engine.training import Trainer, Watcher, train
from catgrid.engine.workers import workers
from catgrid.report.render import summary
from catgrid.report.stats import intervals
from catgrid.saved.predictor import Predictor
from catgrid.tables.prepare import prepare
from catgrid.workflow import steps
from catgrid.workflow.compose import resolve
from catgrid.workflow.request import Request

TAKEN = "task.table.validation=folds shortcuts=true"
MADE = {"hardware": "any"}


@pytest.fixture
def lowered(monkeypatch):
    for name, value in {"PLENTY": 1000, "UNHURRIED": 500, "LEAST_HELD": 10}.items():
        monkeypatch.setattr(shortcuts, name, value)


def zeros(y, classes=(), columns=1, **rows):
    return dataset(pd.DataFrame(np.zeros((len(y), columns))).add_prefix("x"), y, classes, **rows)


def test_an_ordinary_table_gets_no_shortcut():
    column = pd.Categorical.from_codes(np.zeros(40_000, int), ["a"])
    levels = pd.DataFrame({f"c{j}": column for j in range(200)})
    data = dataset(levels, np.arange(40_000) % 12, [*"abcdefghijkl"])
    assert shortcuts.one_split(data, TableSplit()) is None
    assert shortcuts.changes(config("models=[cart_slow]").model["cart_slow"], data) == {}


@pytest.mark.parametrize(
    ("effort", "overrides", "taken"),
    [
        (None, [], True),
        ("best", [], False),
        (None, ["models=[cart]"], False),
        (None, ["folds=5"], False),
        (None, ["folds=5", "shortcuts=true"], True),
    ],
)
def test_shortcuts_never_replace_what_was_asked_for(effort, overrides, taken):
    request = Request("compare", overrides=overrides, effort=effort, table={"target": "y"})
    assert bool(resolve(request).task["table"].shortcuts) is taken


def test_one_split_keeps_groups_whole(lowered):
    group = np.random.default_rng(0).integers(400, size=2000)
    fold = shortcuts.one_split(zeros(np.arange(2000), group=group), TableSplit())
    parts = fold.train, fold.val, fold.test
    assert sorted(np.concatenate(parts)) == list(range(2000)) and len(fold.train) > 1750
    assert sum(len(set(group[rows])) for rows in parts) == len(set(group))


def test_one_split_needs_evidence_in_each_part(lowered):
    y = np.arange(2000)
    assert shortcuts.one_split(zeros(y < 400, "ab"), TableSplit())
    assert shortcuts.one_split(zeros(y < 100, "ab"), TableSplit()) is None
    assert shortcuts.one_split(zeros(y, group=y % 100), TableSplit()) is None
    assert shortcuts.one_split(zeros(y < 1000, "ab", time=y * 1.0), TableSplit()) is None
    assert shortcuts.one_split(zeros(y, time=y // 700 * 1.0), TableSplit()) is None


def test_one_split_by_time_validates_and_tests_on_the_latest_whole_days(lowered):
    day = np.random.default_rng(0).permutation(2000) // 10 * 1.0
    fold = shortcuts.one_split(zeros(np.arange(2000), time=day), TableSplit())
    assert fold.fitted_once
    for rows, days in {
        "train": range(180),
        "val": range(180, 190),
        "test": range(190, 200),
    }.items():
        assert list(getattr(fold, rows)) == list(np.flatnonzero(np.isin(day, days)))


def test_one_split_by_time_saves_a_model_that_knows_the_latest_rows(lowered):
    day = np.arange(2000)
    table = pd.DataFrame(
        {"day": day, "kind": np.where(day >= 1900, "new", np.r_[["a", "b"] * 1000])}
    )
    table["y"] = table["kind"].map({"a": 0, "b": 1, "new": 9}) + np.sin(day * day) / 10
    settings = config(TAKEN, "encodings=[one_hot] models=[linear] explain=false")
    task = task_of(settings, prepare(table, "y", time="day"))
    assert list(task.folds[0].test) == list(range(1900, 2000))
    with workers(1, 1) as team:
        train(trainer := Trainer(task, Grid.of(settings), Shelf(), MADE), team, Watcher())
        found, fits = conclude(trainer, settings, team)
    assert found.runs(found.selected)[0].test.max() < 2
    assert Predictor.from_bytes(fits.predictor).predict(table.tail(5))["prediction"].min() > 7
    assert "fitted again" in " ".join(task.describe([]))
    told = summary(steps.gather(Request("compare"), settings, {}, [found]))
    assert "95% interval" in told and "Further ahead, expect worse." in " ".join(told.split())


@pytest.mark.parametrize("times", [10, 36, 80, 100, 1000])
def test_one_split_by_time_is_taken_only_if_its_error_gets_an_interval(lowered, times):
    data = zeros(y := np.arange(8000), time=y * times // len(y) * 1.0)
    fold = shortcuts.one_split(data, TableSplit())
    assert bool(fold) == (times > 80)
    if fold:
        blocks, _ = intervals.units(data.rows.iloc[fold.test])
        assert len(set(blocks)) >= intervals.FEWEST_UNITS


def test_one_split_never_replaces_a_split_of_another_kind(lowered):
    data = zeros(days := np.arange(2000), time=days * 1.0)
    assert shortcuts.one_split(data, TableSplit())
    assert shortcuts.one_split(data, SimpleNamespace(final=TableSplit().final)) is None


def test_one_split_keeps_a_given_test_part(lowered):
    y = np.arange(2000)
    fold = shortcuts.one_split(zeros(y, part=np.where(y < 300, "test", "train")), TableSplit())
    assert fold.fitted_once and list(fold.test) == list(range(300)) and len(fold.val) == 85
    assert sorted(np.r_[fold.train, fold.val]) == list(range(300, 2000))


def test_later_dates_are_fitted_once_too_on_earlier_rows_alone(lowered):
    data = zeros(days := np.random.default_rng(0).permutation(2000) * 1.0)
    later = forward(data, days, shortcuts.one_split(data, TableSplit()))
    assert later.fitted_once and not {*later.train} & {*later.val}
    assert days[np.r_[later.train, later.val]].max() < days[later.test].min()


def test_boosters_are_hurried_and_screened_and_the_user_is_told(lowered):
    settings = config(TAKEN, "models=[oblivious_slow,cart_boosted,net]")
    task = task_of(settings, zeros(np.arange(2000), columns=301))
    slow, usual, net = Grid.of(settings).suited(task).models.values()
    assert (slow["learning_rate"], slow["n_trees"], slow["screen"]) == (0.1, 1000, 128)
    assert usual == settings.model["cart_boosted"] | {"screen": 128}
    assert net == settings.model["net"]
    told = " ".join(task.describe([*settings.model.values()]))
    assert all(part in told for part in ("on 1,800.", "2.0 times", "128", "shortcuts=false"))


def test_one_split_saves_the_model_that_it_tested_whatever_the_test_targets(lowered):
    table = sales(2000)
    settings = config(TAKEN, "encodings=[one_hot,target_stat] models=[cart_boosted,linear]")
    tasks = [task_of(settings, prepare(table, "price")) for _ in range(2)]
    test, models = tasks[0].folds[0].test, []
    assert np.array_equal(tasks[1].folds[0].test, test)
    tasks[1].data.rows.loc[test, "y"] = 500.0
    with workers(1, 1) as team:
        for task in reversed(tasks):
            train(trainer := Trainer(task, Grid.of(settings), Shelf(), MADE), team, Watcher())
            found, fits = conclude(trainer, settings, team)
            models.append(fits.predictor)
    assert models[0] == models[1]
    predicted = Predictor.from_bytes(fits.predictor).predict(table.iloc[test], interval=0.9)
    np.testing.assert_allclose(predicted["prediction"], found.runs(found.selected)[0].test)
    assert 0.75 < table["price"][test].between(predicted["low"], predicted["high"]).mean() < 1
    assert "on 100 rows" in summary(steps.gather(Request("compare"), settings, {}, [found]))
