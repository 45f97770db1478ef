import numpy as np
import pandas as pd
import pytest

from catgrid.report.stats import variation


@pytest.mark.parametrize(
    ("grid", "shares"),
    [
        ([[1, 1, 1], [2, 2, 2]], (1, 0, 0)),
        ([[0, 2], [1, 3]], (0.2, 0.8, 0)),
        ([[1, 2], [2, 1]], (0, 0, 1)),
    ],
)
def test_variation_is_split_between_rows_columns_and_their_interaction(grid, shares):
    assert variation.shares(np.array(grid)) == pytest.approx(shares)


def test_an_encoding_that_few_models_support_is_dropped_rather_than_the_models():
    grid = pd.DataFrame([[1, 2, 3], [4, 5, 6], [7, np.nan, np.nan]], ["a", "b", "native"])
    assert variation.complete(grid).equals(grid.loc[["a", "b"]])
