import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from catgrid.core import metrics

SEEDS, ROWS = st.integers(0, 2**32 - 1), st.integers(2, 200)


@given(SEEDS, ROWS, st.sampled_from([1e-3, 1, 1e9]))
def test_errors_of_values_are_scikit_learns(seed, rows, scale):
    y, predicted = np.random.default_rng(seed).lognormal(size=(2, rows)) * scale
    ones, rmse = np.ones(rows), reference.root_mean_squared_error
    expected = {
        "rmse": rmse(y, predicted),
        "rmspe": rmse(ones, predicted / y),
        "mae": reference.mean_absolute_error(y, predicted),
        "r2": reference.r2_score(y, predicted),
        "bias": predicted.mean() - y.mean(),
    }
    assert metrics.scores("rmse", y, predicted) == pytest.approx(expected, rel=1e-8)


@given(SEEDS, ROWS, st.integers(2, 5), st.booleans())
def test_errors_of_classes_are_scikit_learns(seed, rows, classes, tied):
    rng = np.random.default_rng(seed)
    y = np.r_[np.arange(classes), rng.integers(classes, size=rows)]
    weights = rng.integers(1, 3, (len(y), classes)) if tied else rng.random((len(y), classes))
    predicted = weights / weights.sum(axis=1, keepdims=True)
    scores = predicted[:, 1] if classes == 2 else predicted
    expected = {
        "logloss": reference.log_loss(y, predicted),
        "accuracy": reference.accuracy_score(y, predicted.argmax(axis=1)),
        "auc": reference.roc_auc_score(y, scores, multi_class="ovr"),
    }
    assert metrics.scores("logloss", y.astype(float), predicted) == pytest.approx(expected)
