import re

import numpy as np
import pandas as pd
import pytest
from report import made_up
from scipy.spatial.distance import pdist

from catgrid.report.document import Table
from catgrid.report.figures import charts
from catgrid.report.scores import Scores
from catgrid.report.sections import (
    breakdown,
    costs,
    embeddings,
    grid,
    importance,
    leaks,
    ranking,
    tuning,
    why,
)
from catgrid.report.stats import geometry


def table(section, name):
    return next(b for b in section.blocks if isinstance(b, Table) and b.name == name).rows


def test_the_pareto_front_holds_what_nothing_beats_on_both_counts():
    points = {"slow": (9, 1), "beaten": (5, 3), "quick": (1, 3), "as quick": (1, 4)}
    assert costs.pareto_front(points) == ["quick", "slow"]


def test_the_control_is_no_part_of_the_variation():
    noises = {"a": 0.1, "b": 0.1, "none": 0.9}
    cells = {(e, m): (n * k, 1) for e, n in noises.items() for m, k in (("x", 1), ("y", 2))}
    sentence = why.why(Scores(made_up.task(grid=cells))).blocks[-1]
    assert "the model for 100%" in sentence or "the model for 99%" in sentence


def test_seed_spread_is_measured_within_folds():
    task = made_up.task(grid={("one_hot", "mlp"): (0.1, 1)})
    for record in task.records:
        record.metrics["rmse"] = 100 * int(record.fold) + record.seed
    assert table(ranking.ranking(Scores(task)), "metrics")[0]["SD between seeds"] == pytest.approx(
        0.5**0.5
    )


def test_a_leaky_encoding_is_labelled_and_its_gap_shown():
    task = made_up.task(grid=made_up.GRID | {("greedy", "mlp"): (0.3, 1)})
    leaky = {"encoding": {"leaky": True}}
    scores = Scores(made_up.changed(task, lambda r: r.encoding == "greedy", config=leaky))
    gap = table(leaks.leaks(scores), "leaks")[1]["Greedy (leaks)"]
    assert gap == pytest.approx(0.2 * scores.errors["greedy", "mlp"].value)
    assert "Greedy (leaks)" in grid.heat_map(scores).columns


@pytest.mark.parametrize(
    ("tuned_cart", "words"),
    [(0.05, "decision tree with one-hot took first place"), (0.15, "did not change")],
)
def test_tuning_says_whether_the_ranking_changed(tuned_cart, words):
    noises = {"mlp": 0.1, "mlp_tuned": 0.1, "cart": 0.2, "cart_tuned": tuned_cart}
    task = made_up.task(grid={("one_hot", model): (n, 1) for model, n in noises.items()})
    sentence = tuning.tuning(Scores(task)).blocks[0]
    assert "helped 1 of 2 candidates and hurt 0" in sentence and words in sentence


def test_counties_that_training_never_saw_are_scored_apart():
    task = made_up.task(data=made_up.counties(), grid={("one_hot", "mlp"): (0.1, 1)})
    for record in task.records:
        rows = task.data.rows.iloc[task.folds[record.fold].test]
        record.test[:] = rows["y"] * np.where(rows["fips"] <= "01005", 1.5, 1.1)
    section = breakdown.breakdown(Scores(task))
    assert "“county” that training never saw are 2.9% of the rows and 43.1%" in section.blocks[0]
    assert [row["RMSPE"] for row in table(section, "by_frequency")] == pytest.approx([0.5, 0.1])


def test_every_category_gets_its_weighted_error_on_unseen_levels():
    task = made_up.saved("mae", weighted=True)
    task.data.features["title"] = pd.Categorical(np.minimum(np.arange(300), 20).astype(str))
    scores = Scores(task)
    rows = table(breakdown.breakdown(scores), "by_frequency")
    unseen = {row["Category"]: row for row in rows if row["Levels"] == "Unseen"}
    misses = abs(scores.gathered(lambda run: run.test) - scores.rows["y"])[lambda m: m.index < 20]
    expected = np.average(misses, weights=task.data.rows["weight"][misses.index])
    assert list(unseen) == ["shop", "title"] and unseen["title"]["MAE"] == pytest.approx(expected)


def test_a_source_that_adds_nothing_is_named():
    sentence = importance.importance(Scores(made_up.full_task())).blocks[0]
    assert "shuffled: “Zillow”." in sentence and "next to nothing from “BEA”" in sentence


def test_seeds_that_learn_one_geometry_agree_more_than_untrained_tables():
    state = table(embeddings.embeddings(Scores(made_up.full_task())), "stability")[0]
    assert state["Trained"] == pytest.approx(1) and state["Untrained"] < 0.3


@pytest.mark.parametrize(
    ("variant", "words"), [("no_migration", "does show"), ("trained", "no clear sign")]
)
def test_migration_counts_only_in_a_fit_that_was_not_given_it(variant, words):
    task = made_up.full_task()
    rng = np.random.default_rng(5)
    for name in ("trained", "no_migration"):
        rows = task.embeddings.query("variant == @name and column == 'state'").index
        vectors = rng.normal(size=(len(rows), 6))
        vectors[:, 0] += (
            5 * np.tile(task.data.extras["migration"]["migration"], 2) * (name == variant)
        )
        task.embeddings.loc[rows, "vector"] = pd.Series(list(vectors), rows)
    assert words in embeddings.embeddings(Scores(task)).blocks[-3]


def test_a_table_whose_levels_share_one_vector_is_named_and_not_plotted():
    task = made_up.full_task()
    flat = task.embeddings["column"] == "state"
    task.embeddings["vector"] = [
        np.full(6, 0.1) if same else vector
        for same, vector in zip(flat, task.embeddings["vector"], strict=True)
    ]
    _, sentence, *rest, migration, _, _ = embeddings.embeddings(Scores(task)).blocks
    assert "no clear sign" in migration and "no use for “state”" in sentence
    assert not any("state" in getattr(block, "name", "") for block in rest)


def test_the_most_important_category_gets_the_large_chart_at_equal_scales():
    task = made_up.saved()
    task.embeddings = made_up.embeddings({"other": list("abcdefghijk"), "shop": list("abcd")})
    chart = next(b for b in embeddings.embeddings(Scores(task)).blocks if getattr(b, "large", 0))
    marks = re.findall(r"M([\d.]+) ([\d.]+)m-4 0", charts.draw(chart))
    ratios = pdist(np.array(marks, float)) / pdist(np.array([label[:2] for label in chart.labels]))
    assert chart.name == "embedding shop" and ratios == pytest.approx(ratios[0], rel=0.01)


def test_exported_components_are_those_of_the_exported_vectors():
    found = embeddings.exported(embeddings.learned(made_up.full_task(), "trained")["state"][0])
    plane = geometry.components(found.filter(regex=r"^e\d").to_numpy(float))[0]
    assert found[["pc1", "pc2"]].to_numpy() == pytest.approx(plane, abs=1e-5)
