import pytest
from report import made_up

from catgrid.report.document import Table
from catgrid.report.scores import Scores
from catgrid.report.sections import ablation, cardinality, trees


@pytest.mark.parametrize(
    ("boosted", "effect"),
    [(0.1, "erases"), (0.12, "shrinks but does not erase"), (0.15, "does not erase"),
     (0.2, "widens"), (0.08, "reverses")],
)  # fmt: skip
def test_the_trees_verdict_follows_the_errors(boosted, effect):
    task = made_up.trees({"single": (0.1, 0.15), "boosted": (0.1, boosted)})
    found = trees.verdict(Scores(task))
    assert found.headline == f"Boosting {effect} the oblivious tree’s handicap."
    assert all("95% interval" in sentence for sentence in found.sentences)


def test_no_handicap_is_claimed_where_single_trees_tie():
    task = made_up.trees({"single": (0.1, 0.1), "forest": (0.08, 0.08)})
    assert "no measurable handicap" in trees.verdict(Scores(task)).headline


def test_an_ensemble_that_falls_behind_is_named_even_where_single_trees_tie():
    task = made_up.trees({"single": (0.1, 0.1), "forest": (0.08, 0.1), "boosted": (0.07, 0.07)})
    headline = trees.verdict(Scores(task)).headline
    assert "under bagging it trails CART" in headline and "under boosting it has none" in headline


def test_at_equal_time_the_slower_shape_has_fewer_trees():
    growth = trees.sections(Scores(made_up.trees({"boosted": (0.1, 0.1)})))[1]
    count, time = next(block for block in growth.blocks if isinstance(block, Table)).rows
    assert (count["Budget"], count["CART"], count["Oblivious"]) == ("100 trees", 0.11, 0.11)
    assert time["Budget"] == "1.0 s"
    assert (time["CART"], time["Oblivious"]) == pytest.approx((0.1 + 1 / 50, 0.1 + 1 / 100))


@pytest.mark.parametrize(
    ("noises", "words"),
    [
        ({1000: 0.2, 10: 0.1, 100: 0.15}, "stops paying at 100 levels"),
        ({10: 0.15, 100: 0.1, 1000: 0.2}, "stops paying at 1,000 levels"),
        ({10: 0.2, 100: 0.2}, "behind at every size"),
        ({10: 0.1, 100: 0.08}, "still holds its own at 100 levels"),
    ],
)
def test_one_hot_stops_paying_where_it_stays_worse(noises, words):
    family = "all", [Scores(task) for task in made_up.growing(noises)]
    assert words in cardinality.verdict(*family).headline


def steps(noises, data):
    return [
        Scores(made_up.task(label, rows, {("one_hot", "mlp"): (noise, 1)}))
        for (label, noise), rows in zip(noises.items(), data, strict=True)
    ]


def test_each_step_is_set_against_the_one_before():
    noises = {"start": 0.1, "weights": 0.08, "moon": 0.08, "clock": 0.12}
    found, _ = ablation.ablation("level", steps(noises, [made_up.counties()] * 4))
    verdicts = [
        sentence.split(" (")[0].replace(", against the step before", "")
        for sentence in found.sentences[1:]
    ]
    assert verdicts == [
        "Measurably helped: weights",
        "Too little data to tell: moon",
        "Hurt: clock",
    ]


def test_a_change_of_choice_is_no_effect_of_the_step():
    cells = {("one_hot", "mlp"): (0.05, 1), ("one_hot", "cart"): (0.1, 1)}
    before, after = (made_up.task("same", made_up.counties(), cells) for _ in range(2))
    for record in after.records:
        record.metrics["val_rmspe"] *= -1
    found, section = ablation.ablation("level", [Scores(before), Scores(after)])
    (table,) = section.blocks
    assert found.sentences[1].startswith("No measurable effect")
    assert table.rows[1]["Selected"] == "Decision tree with one-hot"
    assert table.rows[1][ablation.CHANGE].value == 0


def test_steps_on_different_rows_are_not_paired():
    data = [made_up.counties(60), made_up.counties(50)]
    found, _ = ablation.ablation("level", steps({"a": 0.1, "b": 0.05}, data))
    assert "interval" not in " ".join(found.sentences)
    assert found.sentences[1].startswith("Too little data to tell, against the step before: b (")
