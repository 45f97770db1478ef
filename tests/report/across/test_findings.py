"""Each finding follows the errors, which are made up here."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from catgrid.report.across import (
    changes,
    chapters,
    embeddings,
    encodings,
    guide,
    literature,
    ranking,
    rules,
    shapes,
    traits,
)
from catgrid.report.across.evidence import Evidence
from catgrid.report.across.summary import Summary
from catgrid.report.document import Table

FEW = {"rows": 1000, "levels": 10, "rows_per_level": 100, "text": 0, "new": 0}
MANY = FEW | {"levels": 400}


def table(number, errors, kind=FEW, validation=None, failed=()):
    """Each table has a scale of its own, and a little noise."""
    rng = np.random.default_rng(number)

    def folds(values, index=("1", "2")):
        found = pd.DataFrame([pd.Series(values)] * len(index), list(index))
        return found * 10.0**number * np.exp(rng.normal(0, 0.002, found.shape))

    costs = {cell: 1 + cell[1].startswith("cart") for cell in errors}
    costs = folds(costs, ["encode_s", "fit_s", "predict_s", "size_bytes"])
    frames = folds(errors), folds(validation or errors)
    rest = list(failed), {"target_greedy"}, costs, pd.DataFrame(), {}, {}, {}
    return Summary(f"t{number}", f"t{number}", kind, *frames, *rest)


def evidence(errors, count=8, **options):
    return Evidence([table(number, errors, **options) for number in range(count)])


def split(few, many):
    return Evidence([table(k, *((many, MANY) if k % 2 else (few, FEW))) for k in range(14)])


def boosted(**errors):
    return {(encoding, "cart_boosted"): error for encoding, error in errors.items()}


def rows(finding, name):
    return next(b for b in finding[1].blocks if isinstance(b, Table) and b.name == name).rows


def test_an_interval_is_students_over_the_tables():
    gaps = pd.Series([-0.3, 0.02, -0.1, -0.05, 0.04])
    ends = stats.ttest_1samp(gaps, 0).confidence_interval()
    assert changes.change(gaps) == pytest.approx(np.expm1([gaps.mean(), *ends]))


def test_a_failed_cell_ranks_last_there_and_counts_as_the_worst():
    errors = boosted(fragile=1, one_hot=2, poor=3)
    broken = table(3, boosted(one_hot=2, poor=3), failed=[("fragile", "cart_boosted")])
    found = Evidence([*(table(k, errors) for k in range(3)), broken])
    ranks = [row["Mean rank"] for row in rows(ranking.overall(found), "ranks_by_candidate")]
    assert ranks == [(1 + 1 + 1 + 3) / 4, (2 + 2 + 2 + 1) / 4, (3 + 3 + 3 + 2) / 4]
    assert found.versus("fragile", "poor", ["cart_boosted"])["t3"] == 0


def test_a_leaky_encoding_is_neither_ranked_nor_advised():
    found = evidence(boosted(target_greedy=1, one_hot=2, ordinal=3))
    assert ranking.overall(found)[0].headline == "First over 8 tables: boosted trees with one-hot."
    assert guide.guide(found)[0].headline == "Boosted trees with one-hot."


def test_an_encoding_gets_no_credit_for_running_only_with_the_best_model():
    errors = {("one_hot", "boost"): 1, ("native", "boost"): 2}
    errors |= {("one_hot", "cart"): 3, ("one_hot", "stump"): 4}
    sentence = ranking.overall(evidence(errors))[0].sentences[1]
    assert sentence.startswith("Of 2 encodings, the best mean rank goes to one-hot")


def test_each_kind_of_model_gets_its_own_best_encoding():
    errors = boosted(one_hot=1, target_cv=0.9) | {("one_hot", "linear"): 2}
    answer, _ = encodings.by_model(evidence(errors | {("target_cv", "linear"): 3}))
    assert "target means for boosted trees; one-hot for the linear model." in answer.headline
    assert "9.9% better than one-hot" in answer.sentences[0] and "8 of 8" in answer.sentences[0]


@pytest.mark.parametrize(("gain", "words"), [(0.8, "changes with levels"), (1, "does not clearly")])
def test_a_trait_is_named_only_if_the_gap_follows_it(gain, words):
    found = split(boosted(one_hot=1, target_cv=1), boosted(one_hot=1, target_cv=gain))
    assert words in traits.by_table(found)[0].headline


@pytest.mark.parametrize(("error", "verb"), [(0.9, "help"), (1.1, "hurt"), (1, "make no clear")])
def test_the_verdict_on_embeddings_follows_the_errors(error, verb):
    answer, _ = embeddings.embeddings(evidence(boosted(one_hot=1, embedding=error)))
    assert answer.headline.startswith(f"Against one-hot, embeddings {verb}")


def test_oblivious_trees_are_held_against_cart_in_error_and_cost():
    errors = {"cart": 1, "oblivious": 1.5, "cart_boosted": 1, "oblivious_boosted": 1}
    found = shapes.shapes(evidence({("one_hot", model): e for model, e in errors.items()}))
    assert "worse when alone and are within 2% when boosted" in found[0].headline
    alone = rows(found, "shapes")[0]
    assert (alone["Error"].value, alone["Size"].value) == pytest.approx((0.5, -0.5), abs=0.01)


@pytest.mark.parametrize(
    ("error", "verdict"),
    [(0.9, "agrees"), (1.1, "disagrees"), (1.0015, "finds no gain"), (0.9995, "cannot tell")],
)
def test_a_published_finding_is_judged_on_the_tables_with_many_levels(error, verdict):
    found = split(boosted(ordinal=1, random_effects=9), boosted(ordinal=1, random_effects=error))
    judged = rows(literature.literature(found), "literature")
    assert [(row["Study"], row["Tried on"], row["Verdict"]) for row in judged] == [
        (study, "7 tables", verdict) for study in ("Pargent", "Sigrist")
    ]


def test_an_average_that_few_tables_make_is_called_so():
    def sentences(gains):
        tables = [table(k, boosted(one_hot=1, mixed=g, hashed=2)) for k, g in enumerate(gains)]
        return " ".join(encodings.by_model(Evidence(tables))[0].sentences)

    assert "median table" not in sentences([0.9] * 8)
    assert "On the median table the error changes by only +1." in sentences([0.4, *[1.015] * 7])
    assert (
        "by itself, these are best, with their change from one-hot: for boosted trees, one-hot."
        in sentences([0.9] * 8)
    )


def test_the_tables_held_apart_get_figures_of_their_own():
    shaped = [table(k, boosted(one_hot=1, mixed=0.5)) for k in range(5)]
    apart = [replace(table(k, boosted(one_hot=1, mixed=1.1)), held_apart=True) for k in (5, 6, 7)]
    found = Evidence(shaped + apart)
    (best,) = rows(encodings.by_model(found), "best")
    assert best["Average"].value < -0.3 and best["Tables held apart"].value == pytest.approx(
        0.1, abs=0.01
    )
    assert re.search(
        r"On the 3 tables .* it is (9|10)\.\d% worse", guide.guide(found)[0].sentences[-1]
    )


def test_a_candidate_that_some_tables_skipped_is_named_as_left_out():
    tables = [table(k, boosted(one_hot=1, **({"hashed": 1} if k else {}))) for k in range(3)]
    assert chapters._unfinished(Evidence(tables)).endswith("on all: boosted trees with hashing.")


def test_a_trait_that_passes_only_one_test_of_several_may_matter():
    groups = {"few": pd.Index(range(5)), "many": pd.Index(range(5, 10))}
    gaps = pd.Series(np.r_[np.arange(5), np.arange(5) + 2.5])  # Welch's p is 0.037
    assert traits._verdict(gaps, {"text": groups}) == "changes with text"
    assert traits._verdict(gaps, {"text": groups, "new": groups}).startswith("may change with text")


def test_a_rule_asks_a_question_only_where_that_pays():
    few, many = boosted(one_hot=1, target_cv=1.1), boosted(one_hot=1.1, target_cv=1)
    any_model, given, *_ = rows(guide.guide(split(few, many)), "guide")
    assert given["Use"] == (
        "With up to 50 levels, one-hot; with over 50 levels, cross-fitted target means"
    )
    assert any_model[guide.LOSS].value == pytest.approx(0, abs=1e-9)
    assert given[guide.USUAL].value == pytest.approx(1.1**0.5 - 1, abs=0.005)
    assert rows(guide.guide(split(few, few)), "guide")[1]["Use"] == "One-hot"


def test_a_table_has_no_say_in_the_rule_that_it_is_tested_on():
    logs = pd.DataFrame({"usual": 0.0, "odd": [-9, *[0.1] * 7]})
    alike = pd.DataFrame([FEW] * 8)
    assert rules.fit(logs, alike).below == "odd"
    assert list(rules.followed(logs, alike).values()) == ["usual", *["odd"] * 7]


def test_the_search_chooses_on_validation_so_a_rule_can_beat_it():
    found = evidence(boosted(one_hot=1, ordinal=2), validation=boosted(one_hot=2, ordinal=1))
    assert rows(guide.guide(found), "guide")[0][guide.LOSS].value == pytest.approx(-0.5, abs=0.01)


def test_a_perfect_score_and_a_table_on_which_nothing_finished_do_no_harm():
    tables = [table(k, boosted(one_hot=1, ordinal=2.0 * bool(k))) for k in range(7)]
    found = Evidence([*tables, replace(tables[0], name="lost", test=pd.DataFrame())])
    assert (
        len(found.tables) == 7
        and np.isfinite(rows(guide.guide(found), "guide")[0][guide.LOSS]).all()
    )
