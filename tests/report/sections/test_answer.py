import re

from report import made_up

from catgrid.engine.record import Cell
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
    assert text.startswith("Use embedding × mlp.")
    assert re.search(r"naive_last at 1[12]\.\d\d%, that is 3\d\.\d% lower", text)
    assert "1 of 5 other cells cannot be told apart from embedding × mlp: one_hot × mlp." in text
    assert "The cheapest of those is one_hot × mlp: 2.0 s of CPU time to encode and fit" in text


def test_validation_chooses_even_when_test_disagrees():
    grid = {("one_hot", "mlp"): (0.05, 1), ("one_hot", "cart"): (0.1, 1)}
    text = told(validated(made_up.task(grid=grid), 0, lambda r: r.model == "cart"))
    assert text.startswith("Use one_hot × cart.")
    assert "On test, one_hot × mlp did better" in text


def test_the_headline_error_is_that_of_each_folds_own_choice():
    task, odd = made_up.task(data=made_up.counties()), Cell("none", "cart")
    scores = Scores(validated(task, 0, lambda r: r.fold == "2016" and r.cell == odd))
    usual = scores.by_fold(Cell("embedding", "mlp"), "rmspe")
    expected = (scores.by_fold(odd, "rmspe")["2016"] + usual["2017"] + usual["2018"]) / 3
    assert abs(scores.errors[CHOICES].value - expected) < 1e-12
    assert "A baseline did better in test year 2016." in told(task)


def test_a_winning_baseline_is_the_headline():
    grid = {("one_hot", "mlp"): (0.2, 1), ("none", "naive_mean"): (0.1, 0)}
    assert told(made_up.task(grid=grid)).startswith("A baseline wins.")


def test_a_tie_with_the_baseline_is_not_a_recommendation():
    grid = {("one_hot", "mlp"): (0.1, 1), ("none", "naive_mean"): (0.1, 0)}
    assert "not measurably better than a baseline" in told(made_up.task(grid=grid))


def test_the_blend_is_set_beside_the_choice_but_never_chosen():
    text = told(made_up.task(grid=made_up.GRID | {("all", "blend"): (0.05, 6)}))
    assert text.startswith("Use embedding × mlp.")
    assert "A blend of cells scores" in text


def test_a_cell_that_missed_a_fold_is_not_scored_on_the_others():
    task = made_up.failed(made_up.task(), lambda r: r.model == "mlp" and r.fold == "2")
    assert {cell.model for cell in Scores(task).cells} == {"cart"}
