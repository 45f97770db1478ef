import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from catgrid.design import Target
from catgrid.encodings.statistics import (
    CrossFittedStatistic,
    GreedyStatistic,
    HoldoutStatistic,
    LeaveOneOutStatistic,
    OrderedStatistic,
)

HONEST = [OrderedStatistic, CrossFittedStatistic]


def column(levels):
    return pd.DataFrame({"c": [f"level {level}" for level in levels]})


def test_greedy_and_leave_one_out_are_the_stated_means():
    X, y = column("aab"), [1.0, 3.0, 8.0]
    greedy = GreedyStatistic(smoothing=1).fit(X, y)
    assert greedy.transform(column("abz"))[:, 0] == pytest.approx([8 / 3, 6, 4])
    assert LeaveOneOutStatistic(smoothing=0).fit_transform(X, y)[:, 0].tolist() == [3, 1, 4]


@given(st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=2, max_size=30), st.integers(1, 3))
def test_ordered_statistics_equal_a_loop_over_the_targets_known_by_then(rows, delay):
    level, time, y = np.array(rows, float).T
    target = Target(y, time=time, known=time + delay)
    encoded = OrderedStatistic(smoothing=2).fit_transform(column(level), target)[:, 0]
    for i, code in enumerate(encoded):
        visible = time + delay <= time[i]
        own = y[visible & (level == level[i])]
        expected = (own.sum() + 2 * y[visible].mean()) / (len(own) + 2) if visible.any() else np.nan
        assert code == pytest.approx(expected, rel=1e-6, nan_ok=True)


def test_a_file_sorted_by_target_does_not_sort_the_statistic():
    y = np.repeat([0.0, 1.0], 10)
    codes = [
        OrderedStatistic(random_state=seed).fit_transform(column("a" * 20), y)[:, 0]
        for seed in range(200)
    ]
    # In file order the 0s would get 0.15 on average and the 1s 0.29.
    assert np.mean(codes, axis=0) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("kind", [*HONEST, HoldoutStatistic])
def test_a_rows_own_target_does_not_reach_its_code(kind):
    rng = np.random.default_rng(0)
    X, y = column(rng.integers(4, size=60)), rng.integers(2, size=60).astype(float)
    before = kind(smoothing=0, unseen=-1).fit_transform(X, y)
    for row in range(60):
        flipped = np.where(np.arange(60) == row, 1 - y, y)
        after = kind(smoothing=0, unseen=-1).fit_transform(X, flipped)
        assert after[row] == before[row]


@pytest.mark.parametrize("kind", [*HONEST, HoldoutStatistic])
def test_later_targets_change_no_code(kind):
    X, year = column("abc" * 4), np.repeat([2015.0, 2016, 2017, 2018], 3)
    y = np.random.default_rng(0).normal(size=12)
    before = kind().fit_transform(X, Target(y, time=year))
    after = kind().fit_transform(X, Target(np.where(year == 2018, 99, y), time=year))
    np.testing.assert_array_equal(before, after)
    assert np.isfinite(before[year > (2016 if kind is HoldoutStatistic else 2015)]).all()


@pytest.mark.parametrize("kind", HONEST)
def test_rows_of_one_group_do_not_see_each_other(kind):
    groups = np.repeat(np.arange(10), 5)
    target = Target(groups.astype(float), groups=groups)
    assert (kind(unseen=-1).fit_transform(column(groups), target) == -1).all()


def test_holdout_statistics_come_from_rows_that_the_model_does_not_get():
    X, y = column("ab" * 20), np.arange(40.0)
    encoder = HoldoutStatistic().fit(X, y)
    y[encoder.rows_] = -99
    assert len(encoder.rows_) == 20
    np.testing.assert_array_equal(HoldoutStatistic().fit(X, y).tables_, encoder.tables_)


def test_three_classes_get_a_statistic_each():
    encoded = GreedyStatistic(smoothing=0).fit_transform(column("aabb"), ["x", "y", "z", "z"])
    assert encoded.tolist() == [[0.5, 0.5, 0]] * 2 + [[0, 0, 1]] * 2


@pytest.mark.parametrize("kind", [*HONEST, GreedyStatistic, HoldoutStatistic, LeaveOneOutStatistic])
def test_a_row_without_weight_counts_for_nothing_unless_weights_are_turned_off(kind):
    X, y, weight = column("abc" * 10), np.arange(30.0), np.tile([0.0, 2.0], 15)
    targets = [Target(y + shift * (weight == 0), weight=weight) for shift in (0, 99)]
    np.testing.assert_array_equal(*(kind().fit_transform(X, target) for target in targets))
    plain = kind(weighted=False).fit_transform(X, targets[0])
    np.testing.assert_array_equal(plain, kind().fit_transform(X, Target(y)))
