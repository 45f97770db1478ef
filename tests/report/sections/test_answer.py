import re
from dataclasses import replace

import numpy as np
import pytest
from report import made_up

from catgrid.engine.record import Cell
from catgrid.engine.scoring import Threshold
from catgrid.report import wording
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.sections.answer import answer


def told(task):
    found = answer(Scores(task))
    return " ".join([found.headline, *found.sentences])


def validated(task, error, where):
    for record in filter(where, task.records):
        record.metrics[f"val_{task.metric}"] = error
    return task


def test_it_names_the_choice_the_baseline_the_ties_and_the_cheapest():
    text = told(made_up.task(data=made_up.counties()))
    assert text.startswith("Use a plain neural network with embeddings.")
    assert re.search(r"That is 3\d\.\d% better than the 1[12]\.\d\d% of last year’s price", text)
    assert "cannot tell it from 1 of the 5 other candidates" in text
    assert (
        "The cheapest tie within 5% of its error is a plain neural network with one-hot, at "
        in text
    )
    assert "2.0 s to fit, 59 µs to predict a row and 200 kB on disk, against 4.0 s, 118 µs" in text
    assert "It owes most to its model: with the same encoding (embeddings)" in text


def test_a_far_worse_cell_is_not_offered_though_little_data_makes_it_a_tie():
    grid = {("one_hot", "mlp"): (0.1, 2), ("one_hot", "cart"): (0.13, 1)}
    text = told(made_up.task(data=made_up.table(20), grid=grid, seeds=[0]))
    assert "from any other candidate. No tie within 5% of its error is quicker" in text


def test_a_threshold_near_either_end_keeps_its_digits():
    assert [*map(wording.chance, [0.31, 0.00432, 0.99871])] == ["0.31", "0.0043", "0.9987"]


def test_a_tie_that_is_the_larger_file_is_called_so():
    task = replace(made_up.task(data=made_up.counties()), saved_bytes=40_000)
    assert "and 40 kB, so it is the larger file." in told(task)


def test_validation_chooses_even_when_test_disagrees():
    grid = {("one_hot", "mlp"): (0.05, 1), ("one_hot", "cart"): (0.1, 1)}
    text = told(validated(made_up.task(grid=grid), 0, lambda r: r.model == "cart"))
    assert text.startswith("Use a decision tree with one-hot.")
    assert "it was beaten by a plain neural network with one-hot" in text


def test_the_first_tile_is_the_selected_models_own_error_whatever_the_folds_chose():
    odd = ("2", Cell("one_hot", "mlp"))
    scores = Scores(validated(made_up.task("table"), 0.079, lambda r: (r.fold, r.cell) == odd))
    own = np.mean([r.metrics["rmse"] for r in scores.task.records if r.cell == scores.selected])
    found = answer(scores)
    assert found.tiles[0].value == f"{own:.3f}" != scores.written(CHOICES)
    assert f"gives {scores.written(CHOICES)} " in found.sentences[2]


def test_the_years_won_and_lost_are_those_of_each_years_own_choice():
    task, odd = made_up.task(data=made_up.counties()), Cell("none", "cart")
    scores = Scores(validated(task, 0, lambda r: r.fold == "2016" and r.cell == odd))
    usual = scores.by_fold(Cell("embedding", "mlp"), "rmspe")
    expected = (scores.by_fold(odd, "rmspe")["2016"] + usual["2017"] + usual["2018"]) / 3
    assert abs(scores.errors[CHOICES].value - expected) < 1e-12
    assert "choice beat last year’s price in 2 of 3 test years." in told(task)
    assert told(task).count("lost in") == 1
    assert "It lost in test year 2016. With so few test years, the difference may be" in told(task)


@pytest.mark.parametrize(("periods", "units"), [(3, "blocks of time"), (5, "periods")])
def test_a_shock_to_one_period_widens_the_interval_however_many_rows_there_are(periods, units):
    data, grid = made_up.table(20_000), {("one_hot", "mlp"): (0.1, 1), ("none", "naive"): (0.12, 0)}
    data.rows["time"] = data.rows["row"] * 1.0
    task = made_up.task(data=data, grid=grid, folds=periods, seeds=[0])
    assert f"in {periods} of {periods} periods." in told(task) and "be chance" not in told(task)
    task.records[0].test[:] *= 1.12
    assert "the difference may be chance" in told(task) and Scores(task).units[1] == units


@pytest.mark.parametrize(("used", "words"), [(False, "--metric f1"), (True, "column uses this")])
def test_a_rare_class_gets_its_threshold_and_whether_predictions_use_it(used, words):
    text = told(made_up.saved("logloss", "ab", threshold=Threshold("b", 0.231, 0.6, 0.7, used)))
    assert "“b” is 14.3% of the rows" in text and "above 0.23: 60% of the flagged" in text
    assert "70% of all “b” rows" in text and words in text


def test_a_users_choice_is_set_against_what_beat_it():
    text = told(made_up.saved(rows=3000, chosen=Cell("embedding", "mlp")))
    assert text.startswith("You chose a plain neural network with embeddings.")
    assert "beaten by a blend" in text and "owes" not in text


def test_a_winning_baseline_is_the_headline():
    grid = {("one_hot", "mlp"): (0.2, 1), ("none", "naive_mean"): (0.1, 0)}
    assert told(made_up.task(grid=grid)).startswith("A baseline wins: guessing the mean.")


def test_a_tie_with_the_baseline_is_not_a_recommendation():
    grid = {("one_hot", "mlp"): (0.1, 1), ("none", "naive_mean"): (0.1, 0)}
    assert "not measurably better than guessing the mean" in told(made_up.task(grid=grid))


def test_the_blend_is_set_beside_the_choice_but_never_chosen():
    text = told(made_up.task(grid=made_up.GRID | {("all", "blend"): (0.05, 6)}))
    assert text.startswith("Use a plain neural network with embeddings.")
    assert "beaten by a blend" in text


def test_a_cell_that_missed_a_fold_is_not_scored_on_the_others():
    task = made_up.failed(made_up.task(), lambda r: r.model == "mlp" and r.fold == "2")
    assert {cell.model for cell in Scores(task).cells} == {"cart"}


def test_a_single_model_that_beat_the_blend_in_hindsight_is_explained():
    task = made_up.saved()
    assert "only hindsight" not in told(task)
    y = task.data.rows["y"].to_numpy()
    for k, run in enumerate(task.records):
        if run.cell == ("one_hot", "mlp"):  # better on the test rows, but not on validation
            task.records[k] = replace(run, test=y[task.folds[run.fold].test] * 1.01)
    assert "with one-hot scored better, but only hindsight shows that" in told(task)
