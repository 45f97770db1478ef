"""The report claims no more than was measured. All data here is synthetic."""

import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report import made_up

from catgrid.engine.record import Cell
from catgrid.engine.results import Later
from catgrid.report.document import Exhibit
from catgrid.report.markup import table_markdown
from catgrid.report.scores import Scores
from catgrid.report.sections import cardinality, costs, importance, trees, tuning
from catgrid.report.sections.answer import answer
from catgrid.report.sections.later import drifts

CELL = Cell("one_hot", "mlp")


def told(task):
    found = answer(Scores(task))
    return " ".join([found.headline, *found.sentences])


def neighbours(x, y, train, test, count=8):
    nearest = np.argsort(np.abs(x[test, None] - x[train]), axis=1)[:, :count]
    return y[train][nearest].mean(axis=1)


def dated(x, y, dates, folds=5):
    """A task whose one cell is really fitted: in random folds, and on the earlier rows."""
    data = made_up.table(len(y))
    data.rows["y"] = y
    task = made_up.task(data=data, grid={CELL: (0.1, 1)}, folds=5, seeds=[0])
    task.folds = dict(list(task.folds.items())[:folds])
    task.records = [
        replace(
            record,
            val=neighbours(x, y, fold.inner, fold.val),
            test=neighbours(x, y, fold.train, fold.test),
        )
        for record, fold in zip(task.records, task.folds.values(), strict=False)
    ]
    for column, days in dates.items():
        earlier, latest = np.split(np.argsort(days, kind="stable"), [len(y) * 4 // 5])
        task.later.append(Later(column, latest, days[latest], neighbours(x, y, earlier, latest)))
    return task


def drifting(column="day", days_a_date=1, rows=300, **options):
    day, rng = np.arange(rows), np.random.default_rng(0)
    y = 100 + day / 10 + rng.normal(size=rows)
    return dated(day, y, {"born": rng.permutation(day), column: day // days_a_date}, **options)


@pytest.mark.parametrize("column", ["day", "sale date", "it's $HOME"])
def test_a_drifting_series_leads_with_the_error_on_later_dates(column):
    task = drifting(column)
    found, later = answer(Scores(task)), task.later[1]
    y = task.data.rows["y"].to_numpy()[later.rows]
    squared = np.mean((later.predicted - y) ** 2)
    assert found.headline.startswith(f"On later dates the RMSE is {np.sqrt(squared):.3f}")
    assert shlex.split(found.headline.split("again with")[1])[:2] == ["--time", column]
    assert found.tiles[0][:2] == ("RMSE on later dates", f"{np.sqrt(squared):.3f}")
    assert f"R² is −{squared / y.var() - 1:.2f} against 0." in found.sentences[0]
    assert "“born”" in found.sentences[1] and "Use a plain neural network" in found.detail


@pytest.mark.parametrize("case", [{"days_a_date": 30}, {"folds": 1, "rows": 1500}])
def test_a_drift_is_found_with_few_dates_or_a_single_fold(case):
    assert told(drifting(**case)).startswith("On later dates")


def test_the_random_folds_are_scored_on_the_very_same_rows():
    task = drifting()
    predicted = np.empty(300)
    for record in task.records:
        predicted[task.folds[record.fold].test] = record.test
    expected = np.sqrt(np.mean((predicted - task.data.rows["y"])[240:] ** 2))
    assert drifts(Scores(task))[0].errors[1].value == pytest.approx(expected)


def test_three_irrelevant_dates_are_reported_but_rarely_lead():
    led = 0
    for rng in map(np.random.default_rng, range(100)):
        x = rng.random(300)
        y = 10 + np.sin(6 * x) + rng.normal(0, 0.5, 300)
        text = told(dated(x, y, {name: rng.integers(400, size=300) for name in "abc"}))
        assert text.count("On later dates, by") == 3
        led += text.startswith("On later dates")
    assert led <= 5


@pytest.mark.parametrize(
    ("metric", "words"), [("logloss", "log loss is 1.204"), ("auc", "AUC is 0.5000")]
)
def test_classes_get_a_later_error_without_r2(metric, words):
    task = made_up.task(data=made_up.table(classes="ab", metric=metric))
    task.later = [Later("day", np.arange(240, 300), np.arange(60), np.tile([0.9, 0.1], (60, 1)))]
    assert told(task).startswith(f"On later dates the {words}")
    assert "R²" not in told(task)


@pytest.mark.parametrize(
    ("rows", "noise", "verdict"),
    [
        (30_000, 0.1, "The categories add nothing measurable"),
        (30_000, 0.11, "The categories add nothing measurable"),  # the control is selected
        (300, 0.09, "too little data to tell whether the categories help"),
        (100, 0.095, "too little data to tell whether the categories help"),
    ],
)
def test_categories_add_nothing_only_if_the_interval_rules_out_a_gain(rows, noise, verdict):
    cells = {CELL: (noise, 1), ("none", "mlp"): (0.1, 1)}
    text = told(made_up.task(data=made_up.table(rows), grid=cells))
    assert verdict in text and text.count("he categories") == 1


def test_a_control_is_not_set_against_a_model_that_it_lacks():
    cells = {CELL: (0.1, 1), ("none", "mlp"): (0.2, 1), ("none", "cart"): (0.1, 1)}
    assert "he categories" not in told(made_up.task(grid=cells))


def test_a_wide_interval_does_not_erase_the_oblivious_handicap():
    def headline(noises, counties):
        return trees.verdict(Scores(made_up.trees(noises, count=counties))).headline

    handicapped = {"single": (0.1, 0.15), "boosted": (0.1, 0.1)}
    assert headline(handicapped, 600).startswith("Boosting erases")
    assert headline(handicapped, 20).startswith("Boosting may erase")
    level = dict.fromkeys(["single", "boosted"], (0.1, 0.1))
    assert headline(level, 600).endswith("no measurable handicap; under boosting it has none.")
    assert headline(level, 20).count("too little data to tell") == 2


def test_a_wide_interval_does_not_show_that_one_hot_or_tuning_makes_no_difference():
    cells = dict.fromkeys([CELL, ("embedding", "mlp"), ("one_hot", "mlp_tuned")], (0.1, 1))
    scores = Scores(made_up.task(data=made_up.table(100), grid=cells))
    family = "all", [scores]
    assert cardinality.verdict(*family).headline.startswith("One-hot may be behind at 8 levels")
    assert "for 1 there is too little data to tell" in tuning.tuning(scores).blocks[0]


@pytest.mark.parametrize(
    ("config", "right", "wrong"),
    [
        ({"threads": 1, "device": "cpu"}, "cpu time", "elapsed"),
        ({"threads": 2, "device": "cpu"}, "elapsed time", "cpu"),
        ({"threads": 1, "device": "cuda"}, "elapsed time", "cpu"),
    ],
)
def test_every_label_says_which_time_was_measured(config, right, wrong):
    def timed(task):
        return Scores(
            replace(task, records=[replace(r, config=r.config | config) for r in task.records])
        )

    scores = timed(made_up.task())
    family = "all", [scores]
    for sections in (
        [costs.costs(scores)],
        trees.sections(timed(made_up.trees({"boosted": (0.1, 0.1)})))[1:3],
        cardinality.chapter(*family, ["one_hot"]).sections,
    ):
        blocks = [block for section in sections for block in section.blocks]
        titles = [b.title.lower() for b in blocks if isinstance(b, Exhibit)]
        times = [title for title in titles if "time" in title]
        assert times and all(right in title for title in times)
        assert wrong not in repr(blocks).lower()
    assert f"{right} to fit" in [tile.label.lower() for tile in answer(scores).tiles]


def shuffled(increase, sd):
    task = made_up.task()
    names = [f"x{k}" for k in range(len(increase))]
    task.importance = pd.DataFrame(
        {"kind": "column", "name": names, "increase": increase, "sd": sd}
    )
    return importance.importance(Scores(task)).blocks


def test_the_importance_of_2000_columns_is_short_and_says_how_many_it_shows():
    sentence, chart, table = shuffled([0.0] * 1998 + [1.0, 2.0], 0.001)
    assert "“x1999” and “x1998”" in sentence and "1,994 more" in sentence
    assert len(sentence) < 400 and table_markdown(table).count("\n") < 60
    assert "top 13 of 2,000 columns" in chart.note
    assert len(table.rows) == 2000


def test_a_rise_that_is_lost_in_noise_is_not_called_nothing():
    sentence = shuffled([2.0, 0.5, 0.0], [0.1, 0.4, 0.001])[0]
    assert "too much to tell for “x1”. It gains next to nothing from “x2”." in sentence
    assert "varies too much" in shuffled([0.5], [0.4])[0]
