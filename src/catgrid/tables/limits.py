"""The sizes of table that are accepted."""

from catgrid.core.errors import CatgridError

MAX_BYTES = 2_000_000_000  # of a file, and of a workbook once unpacked
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_CLASSES = 100
MIN_ROWS = 10
MIN_CLASS_ROWS = 5  # one for each test fold
MIN_BLOCKS = 3  # distinct times or groups: to train, to validate and to test


def check(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise CatgridError(
            f"The table has {count:,} {what}, and the limit is {limit:,}. "
            "Use a sample of its rows, or fewer columns."
        )


def check_shape(rows: int, columns: int) -> None:
    check(rows, MAX_ROWS, "rows")
    check(columns, MAX_COLUMNS, "columns")
    check(rows * columns, MAX_CELLS, "cells")
