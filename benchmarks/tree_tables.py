"""The tables that the tree benchmark runs on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from catgrid.design import Coded, Design

# file, target, whether it is a class, columns to drop
REAL = {
    "king_county": ("king_county_house_sales.csv", "price", False, ["id", "date", "month_year"]),
    "salaries": ("employee_salaries.csv", "current_annual_salary", False, ["date_first_hired"]),
    "adult": ("adult.csv", "target", True, ["uci_split"]),
    "amazon": ("amazon_employee_access.csv", "ACTION", True, []),
    "internet": (
        "kdd_internet_usage.tsv",
        "Who Pays for Access_Work",
        True,
        ["Willingness to Pay Fees", "Years on Internet", "who"],
    ),
    "video_games": ("video_game_sales.csv", "Genre", True, ["Rank", "Name"]),
    "car_makes": ("car_msrp.csv", "Make", True, ["Model", "Popularity"]),
    "inst_eval": ("inst_eval.csv", "y", False, ["rownames"]),
    "australia": ("australia_imports.csv.gz", "trade_usd", False, ["commodity_id", "t"]),
}
TUNED_ON = {
    "king_county",
    "adult",
    "synthetic_regression_5000x24",
    "synthetic_classification_50000x24",
    "synthetic_regression_300000x12",
    "synthetic_regression_1000000x24",
    "synthetic_clusters",
    "synthetic_column_per_class",
    "car_makes",
    "video_games",
    "inst_eval",
    "australia",
    "synthetic_regression_150000x16",
}
LAGS = 24
MANY_CLASSES = 40
LEAST_CLASS = 15  # rows
TALL, NARROW, MILLION = 70_000, 16, 1_000_000


@dataclass(frozen=True)
class Table:
    name: str
    design: Design
    y: np.ndarray  # class numbers, or floats
    weight: np.ndarray | None = None

    @property
    def n_classes(self) -> int:
        return 0 if self.y.dtype.kind == "f" else int(self.y.max()) + 1

    @property
    def group(self) -> str:
        if self.design.coded:
            return "embedded"
        if self.n_classes >= MANY_CLASSES:
            return "many classes" if self.name.startswith("synthetic") else "real many classes"
        if len(self.y) >= MILLION:
            return "million"
        if len(self.y) >= TALL and self.design.width <= NARROW:
            return "tall"
        return "classification" if self.n_classes else "regression"

    @property
    def tuned_on(self) -> bool:
        return self.name in TUNED_ON

    def split(self) -> tuple[Table, Table]:
        """A random sixth is for testing."""
        test = np.random.default_rng(0).permutation(len(self.y)) % 6 == 0
        return self.take(~test), self.take(test)

    def take(self, rows: np.ndarray) -> Table:
        weight = None if self.weight is None else self.weight[rows]
        return Table(self.name, self.design.take(rows), self.y[rows], weight)


def numeric_design(matrix: np.ndarray, coded: tuple[Coded, ...] = ()) -> Design:
    names = tuple(f"x{j}" for j in range(matrix.shape[1]))
    return Design(np.ascontiguousarray(matrix, np.float32), names, coded)


def embed(name: str, codes: np.ndarray, rng: np.random.Generator) -> Coded:
    """A random table: fit time depends on an embedding's size, not on what it has learned."""
    levels = int(codes.max())
    table = rng.standard_normal((levels + 1, min(50, (levels + 1) // 2)), np.float32)
    return Coded(name, codes.astype(np.int32), levels, "table", table)


def real(data: Path, name: str, embedded: bool = False) -> Table:
    """Categories become their alphabetical rank, or an embedding. Amounts become logarithms."""
    file, target, is_class, dropped = REAL[name]
    separator = "\t" if file.endswith("tsv") else ","
    frame = pd.read_csv(data / "tables" / file, sep=separator, low_memory=False)
    if is_class:  # so that every class has training rows
        frame = frame[frame[target].map(frame[target].value_counts()) >= LEAST_CLASS]
    values = frame.pop(target)
    y = pd.factorize(values, sort=True)[0] if is_class else np.log(values.to_numpy(float))
    frame = frame.drop(columns=dropped)
    categories = list(frame if name == "amazon" else frame.select_dtypes(exclude="number"))
    codes = {column: pd.factorize(frame[column], sort=True)[0] + 1 for column in categories}
    if not embedded:
        return Table(name, numeric_design(frame.assign(**codes).to_numpy(float)), y)
    rng = np.random.default_rng(0)
    coded = tuple(embed(column, codes[column], rng) for column in categories)
    numeric = frame.drop(columns=categories).to_numpy(float)
    return Table(f"{name}_embedded", numeric_design(numeric, coded), y)


def home_values(data: Path, embedded: bool = False) -> Table:
    """A county's growth over the next year from its last monthly changes, with recency weights."""
    frame = pd.read_csv(data / "mirror" / "County_Zhvi_AllHomes.csv", encoding="latin-1")
    logs = np.log(frame.loc[:, "2008-01":"2016-12"].to_numpy(float))
    county, month = np.nonzero(np.isfinite(logs[:, LAGS:-12] + logs[:, LAGS + 12 :]))
    month += LAGS
    changes = np.diff(logs)[county[:, None], month[:, None] - 1 - np.arange(LAGS)]
    numeric = np.column_stack([changes, logs[county, month], month])
    y, weight = logs[county, month + 12] - logs[county, month], 0.5 ** ((month.max() - month) / 60)
    rng, places = np.random.default_rng(0), ("RegionID", "Metro", "State") if embedded else ()
    coded = tuple(embed(place, pd.factorize(frame[place])[0][county] + 1, rng) for place in places)
    name = "home_values_embedded" if embedded else "home_values"
    return Table(name, numeric_design(numeric, coded), y, weight / weight.mean())


def synthetic(rows: int, group: str, columns: int = 24) -> Table:
    """Friedman's first function among noise columns, some with gaps; `rows` are for training."""
    rng, total = np.random.default_rng(rows), rows * 6 // 5
    X = rng.random((total, columns), np.float32)
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2 + 10 * X[:, 3]
    y = y + 5 * X[:, 4] + 3 * rng.standard_normal(total)
    X[:, 4:8][rng.random((total, 4)) < 0.1] = np.nan
    if group == "classification":
        y = (y > np.median(y)).astype(np.int64)
    return Table(f"synthetic_{group}_{rows}x{columns}", numeric_design(X), y)


def many_classes(rows: int) -> Iterator[Table]:
    """Clusters in 12 shared columns; then a column for each class, the worst for a shared tree."""
    rng, total = np.random.default_rng(0), rows * 6 // 5
    shape = {"n_informative": 12, "n_classes": MANY_CLASSES, "n_clusters_per_class": 1}
    X, y = make_classification(total, 24, **shape, random_state=0)
    yield Table("synthetic_clusters", numeric_design(X), y)
    X = 3 * np.eye(MANY_CLASSES)[y] + rng.standard_normal((total, MANY_CLASSES))
    yield Table("synthetic_column_per_class", numeric_design(X), y)


def tables(data: Path, quick: bool) -> Iterator[Table]:
    if quick:
        yield from (real(data, "adult"), real(data, "salaries", embedded=True))
        yield from (synthetic(TALL, "regression", 8), next(many_classes(500)))
        return
    yield synthetic(MILLION, "regression")
    yield synthetic(MILLION, "classification", 14)
    yield from (synthetic(5_000, "regression"), synthetic(50_000, "classification"))
    yield home_values(data)
    yield from (real(data, name) for name in REAL)
    yield synthetic(300_000, "regression", 12)
    yield synthetic(500_000, "classification", 8)
    yield synthetic(150_000, "regression", 16)
    yield from many_classes(10_000)
    yield home_values(data, embedded=True)
    yield from (real(data, name, embedded=True) for name in ("salaries", "amazon"))
