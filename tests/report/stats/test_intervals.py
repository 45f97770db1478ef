from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from catgrid.report.stats import intervals
from catgrid.report.stats.intervals import changes, jackknife, separate

GROUPS, TRIALS = 100, 2000
SCALES = 1 + 0.05 * np.arange(8)


def clustered_cells(rng):
    """Unequal groups, some noisier than others. A cell's true RMSE is its entry in SCALES."""
    group = np.repeat(np.arange(GROUPS), rng.integers(1, 12, GROUPS))
    noisiness = rng.lognormal(-0.09, 0.3, GROUPS)[group]

    def noise():
        return rng.normal(size=GROUPS)[group] + rng.normal(size=len(group))

    shared = noise()
    errors = [scale * noisiness * (0.8 * shared + 0.6 * noise()) / 2**0.5 for scale in SCALES]
    return [jackknife([(group, [error**2])], root=True) for error in errors]


def holds(estimates, truths):
    return all(e.low <= truth <= e.high for e, truth in zip(estimates, truths, strict=True))


@pytest.fixture(scope="module")
def coverage():
    rng, found = np.random.default_rng(0), []
    for _ in range(TRIALS):
        first, *others = clustered_cells(rng)
        ratios = [other / first for other in others]
        error, *apart = separate([first, *ratios])
        found.append(
            {
                "error": holds([error], [1]),
                "difference": holds(apart[:1], SCALES[1:2]),
                "all differences": holds(changes(ratios), SCALES[1:] - 1),
                "unadjusted": holds(apart, SCALES[1:]),
            }
        )
    return pd.DataFrame(found).mean()


@pytest.mark.parametrize("what", ["error", "difference", "all differences"])
def test_intervals_cover_the_truth_93_to_97_percent_of_the_time(coverage, what):
    assert 0.93 <= coverage[what] <= 0.97


def test_separate_intervals_would_not_hold_for_many_comparisons(coverage):
    assert coverage["unadjusted"] < 0.88


def test_copying_the_rows_of_each_group_does_not_narrow_an_interval():
    loss, group = np.random.default_rng(0).exponential(size=80), np.arange(80)
    (once,) = separate([jackknife([(group, [loss])], root=False)])
    (copied,) = separate([jackknife([(np.tile(group, 9), [np.tile(loss, 9)])], root=False)])
    assert copied == pytest.approx(once)


def test_the_value_is_the_mean_over_folds_and_seeds_of_each_runs_error():
    folds = [(np.arange(2), [np.full(2, 1.0), np.full(2, 9.0)]), (np.arange(5), [np.full(5, 16.0)])]
    assert jackknife(folds, root=True).value == pytest.approx(((1 + 3) / 2 + 4) / 2)


def test_identical_cells_differ_by_exactly_nothing():
    cell, other, *_ = clustered_cells(np.random.default_rng(0))
    same, different = changes([cell / cell, other / cell])
    assert same == (0, 0, 0)
    assert different.low < different.high


def test_four_units_get_no_interval():
    (found,) = separate([jackknife([(np.arange(4), [np.arange(4.0)])], root=False)])
    assert np.isnan(found.low) and found.sign == 0


def test_a_group_stays_in_one_unit_however_many_groups_there_are():
    rows = pd.DataFrame({"group": np.arange(9000) % 3000})
    units, _ = intervals.units(rows)
    assert len(set(units)) == intervals.MOST_UNITS
    assert (rows.assign(unit=units).groupby("group")["unit"].nunique() == 1).all()


def test_time_is_resampled_in_unbroken_blocks():
    rows = pd.DataFrame({"time": np.random.default_rng(0).integers(300, size=2000)})
    units, name = intervals.units(rows)
    in_order = units[np.argsort(rows["time"].to_numpy())]
    assert name == "blocks of time"
    assert np.count_nonzero(np.diff(in_order)) == intervals.TIME_BLOCKS - 1


def test_copies_of_a_record_do_not_narrow_an_interval():
    loss = np.random.default_rng(0).exponential(size=200)

    def interval(rows, loss):
        return separate([jackknife([(intervals.units(rows)[0], [loss])], root=False)])[0]

    copies = pd.DataFrame({"twin": np.tile(np.arange(200) + 7, 5)})
    once = interval(pd.DataFrame(index=range(200)), loss)
    assert interval(copies, np.tile(loss, 5)) == pytest.approx(once)
    assert intervals.units(copies)[1] == "distinct rows"


@pytest.mark.parametrize("count", [3, 10])
def test_over_periods_a_difference_has_the_interval_of_a_paired_t_test(count):
    losses = 1 + np.random.default_rng(0).normal(0, 0.01, (2, count))
    errors = [jackknife([(np.arange(count), [loss])], root=False) for loss in losses]
    (found,) = intervals.differences([[replace(error, student=True) for error in errors]])
    assert found[1:] == pytest.approx(tuple(ttest_rel(*losses).confidence_interval()), rel=0.02)
