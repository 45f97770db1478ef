import numpy as np
import pytest

from catgrid.trees.binning import COLUMN
from catgrid.trees.layout import divide_work, find_blocks


@pytest.mark.parametrize(
    ("rows", "width", "threads"), [(5000, 24, 1), (50_000, 9, 1), (20_000, 24, 2)]
)
def test_a_small_or_narrow_table_keeps_to_one_thread(rows, width, threads):
    columns = np.zeros(width, COLUMN)
    columns["stride"] = width
    shares, _ = divide_work(columns, find_blocks(columns), rows, tall=False, threads=2)
    assert len(shares) == threads
