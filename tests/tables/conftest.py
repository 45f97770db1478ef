import numpy as np
import pandas as pd
import pytest

from catgrid.tables.prepare import prepare


@pytest.fixture
def shop():
    """A small synthetic table, as text, with a column of each kind."""
    random, n = np.random.default_rng(0), 40
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 400, n), "D")
    return pd.DataFrame(
        {
            "city": random.choice(["Zürich", "Oslo, NO", "NA"], n),
            "zip": random.choice(["06037", "01001", "17031"], n),
            "sold": days.strftime("%Y-%m-%d"),
            "weight": (random.normal(size=n) * 3000).round(2).astype(str),
            "price": random.integers(900, 90_000, n).astype(str),
        }
    )


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or a data frame to a file."""

    def write(content, name="table.csv", **csv_options):
        path = tmp_path / name
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False, **csv_options)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def with_column(save):
    """Prepare a table whose one feature repeats the given cells over at least 12 rows."""

    def run(cells, name="x", sep=",", **options):
        cells = list(cells) * -(-12 // len(cells))
        y = np.random.default_rng(0).integers(1000, 9000, len(cells))
        return prepare(save(pd.DataFrame({name: cells, "y": y}), sep=sep), "y", **options)

    return run
