import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import dataset

from catgrid.core.errors import CatgridError
from catgrid.counties.years import Years
from catgrid.engine.splits import TableSplit


def rows(y, **facts):
    return dataset(pd.DataFrame({"x": np.arange(len(y))}), y, **facts)


def monthly(last=(2019, 9)):
    known = np.arange(2010 * 12, last[0] * 12 + last[1], dtype=float)
    return rows(known, time=known - 12, known=known)


def span(data, part):
    first, last = data.rows["known"].iloc[part].astype(int).iloc[[0, -1]]
    return f"{first // 12}-{first % 12 + 1:02} {last // 12}-{last % 12 + 1:02}"


@given(st.integers(10, 200), st.sampled_from(["plain", "classes", "group", "time"]))
def test_parts_never_overlap_and_keep_groups_and_order(n, kind):
    unit = np.random.default_rng(n).permutation(n) % 7
    extra = {"group": {"group": unit}, "time": {"time": unit * 1.0}, "classes": {"classes": "ab"}}
    folds = TableSplit()(rows(np.arange(n) % 2, **extra.get(kind, {})))
    for fold in folds:
        assert sorted([*fold.inner, *fold.val]) == list(fold.train)
        assert not set(fold.train) & set(fold.test) and len(fold.inner) and len(fold.val)
        for earlier, later in (fold.inner, fold.val), (fold.train, fold.test):
            assert kind != "group" or not set(unit[earlier]) & set(unit[later])
            assert kind != "time" or unit[earlier].max() < unit[later].min()
    tested = np.concatenate([fold.test for fold in folds])
    assert len(set(tested)) == len(tested) and (kind == "time" or len(tested) == n)


def test_a_rare_class_reaches_every_test_fold_and_every_fit():
    y = np.r_[np.zeros(95), np.ones(5)]
    for fold in TableSplit()(rows(y, classes="ab")):
        assert y[fold.test].sum() == 1 and y[fold.inner].sum() >= 3


def test_level_validates_on_the_last_training_year():
    data = monthly()
    (fold,) = Years([2018], 2011)(data)
    parts = [span(data, part) for part in (fold.inner, fold.val, fold.test)]
    assert parts == ["2011-01 2016-12", "2017-01 2017-12", "2018-01 2018-12"]


def test_forecast_keeps_the_same_gap_before_validation_and_test():
    data = monthly()
    (fold,) = Years([2018], 2011, gap=True)(data)
    parts = [span(data, part) for part in (fold.inner, fold.val, fold.train)]
    assert parts == ["2011-01 2015-02", "2016-02 2017-01", "2011-01 2017-01"]


def test_a_window_rolls():
    data = monthly()
    (fold,) = Years([2018], 2011, window=2)(data)
    assert [span(data, fold.inner), span(data, fold.train)] == [
        "2015-01 2016-12",
        "2016-01 2017-12",
    ]
    assert not fold.fitted_once, "it would be validated on rows that it was fitted on"


@pytest.mark.parametrize(("last", "names"), [((2019, 9), "2017 2018"), ((2019, 12), "2018 2019")])
def test_a_count_of_years_takes_the_last_complete_ones(last, names):
    assert [fold.name for fold in Years(2, 2011)(monthly(last))] == names.split()


def test_a_year_without_rows_is_named():
    with pytest.raises(CatgridError, match="2030 has no test rows"):
        Years([2030], 2011)(monthly())


@pytest.mark.parametrize("sizes", [(500, 450, 50), (100, 820, 80), (930, 40, 30)])
def test_three_uneven_years_give_a_fold(sizes):
    (fold,) = TableSplit()(rows(np.arange(1000), time=np.repeat([1.0, 2, 3], sizes)))
    assert (len(fold.inner), len(fold.val), len(fold.test)) == sizes


def test_a_dominant_group_never_validates():
    for groups in range(8, 30):
        group = np.r_[np.zeros(700), 1 + np.arange(300) % groups]
        assert all(len(f.val) < 300 for f in TableSplit()(rows(np.arange(1000), group=group)))
