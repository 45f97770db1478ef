import numpy as np
import pytest

from catgrid.counties.report import backtest

COUNTY, KNOWN = np.indices((300, 48)).reshape(2, -1)
NOISY = COUNTY % 2 == 1
ERRORS = np.random.default_rng(0).normal(0.01, np.where(NOISY, 0.15, 0.05))


@pytest.mark.parametrize("which", [NOISY, ~NOISY], ids=["noisy", "steady"])
def test_intervals_hold_80_percent_in_noisy_and_in_steady_counties(which):
    inside = backtest.covered(ERRORS, COUNTY, KNOWN - 12, KNOWN)
    assert inside[which & (KNOWN >= 36)].mean() == pytest.approx(0.8, abs=0.04)


def test_an_interval_uses_no_error_that_was_unknown_at_its_origin():
    inside = backtest.covered(ERRORS + (KNOWN >= 36), COUNTY, KNOWN - 12, KNOWN)
    assert np.isnan(inside[KNOWN < 12]).all()
    assert not inside[KNOWN >= 36].any()


def test_a_county_with_no_record_gets_an_average_width():
    steady, noisy, new = np.ptp(backtest.bounds(ERRORS, COUNTY, np.array([0, 1, 300])), axis=1)
    assert steady < new < noisy
