import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare, studentized_range

from catgrid.report.stats.ranks import rank


def test_with_many_tables_it_matches_friedman_and_nemenyi():
    errors = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5)) + np.arange(5) / 10)
    found = rank(errors)
    assert found.p_value == pytest.approx(friedmanchisquare(*errors.T.to_numpy()).pvalue, abs=0.015)
    nemenyi = studentized_range.ppf(0.95, 5, np.inf) * np.sqrt(5 * 6 / (12 * 40))
    assert found.critical == pytest.approx(nemenyi, rel=0.04)


def test_with_few_tables_it_matches_the_exact_sign_test():
    found = rank(pd.DataFrame({"worse": [2.0] * 4, "better": [1.0] * 4}))
    assert found.p_value == pytest.approx(2 / 2**4, abs=0.01)
    assert found.leaders == ["better", "worse"]


def test_equal_methods_share_a_rank():
    found = rank(pd.DataFrame(np.ones((6, 3))))
    assert found.means.tolist() == [2, 2, 2]
    assert found.p_value == 1
