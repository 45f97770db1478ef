"""The panel as datasets. Each predicts the sale price 12 months after its origin month."""

from pathlib import Path

import numpy as np
import pandas as pd

from catgrid.core.dataset import About, Dataset
from catgrid.core.errors import CatgridError
from catgrid.counties.panel import features
from catgrid.counties.panel.grid import Grid, change, earlier
from catgrid.counties.panel.lookup import require
from catgrid.counties.panel.places import CATEGORIES, states

HORIZON = 12
COMPLETE = 0.8  # a last month with fewer prices than this share of the month before is partial
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
TARGET = "median sale price 12 months ahead, in dollars"
REVISIONS = (
    "Annual figures join from their publication month on, but as since revised. County GDP was "
    "first published in December 2019, so no earlier forecast could have used it."
)
NO_INDEX = (
    "Warning: There is no home value index, so prices are predicted as they are and not relative "
    "to one, as base=true asks."
)


def level(panel: Path, tidy: dict[str, Path], base: bool = False) -> Dataset:
    """The place's features, without its own sale prices. `base` is the imputed index."""
    grid = Grid(panel, tidy)
    index = features.imputed_index(grid)
    groups = features.published(grid) | features.market(grid, index)
    relative = base and "home_value" in grid
    data = _counties(grid, "County price level", groups, index if relative else None, outlook=False)
    if base and not relative:
        data.about.notes.append(NO_INDEX)
    return data


def forecast(panel: Path, tidy: dict[str, Path]) -> Dataset:
    """Adds the price's history, and rows without a target for the latest complete month."""
    grid = Grid(panel, tidy)
    index, base = features.imputed_index(grid), features.anchor(grid)
    groups = features.published(grid) | features.market(grid, index)
    groups |= features.history(grid, index, base)
    return _counties(grid, "County price forecast", groups, base, outlook=True)


def zip_level(panel: Path, tidy: dict[str, Path], every: int = 1) -> Dataset:
    """ZIP codes in one origin month of `every`. Only the categories say where a row is."""
    if every < 1:
        raise CatgridError(f"every must be at least 1, not {every}.")
    table = require(tidy, "zip_price", "legacy_zip_price")
    table = table[table["zip_price"] > 0].astype({"zip": "str", "state": "str"})
    wide = table.pivot(index="time", columns="zip", values="zip_price")
    wide = wide.reindex(range(wide.index.min(), wide.index.max() + 1))
    zips = table.drop_duplicates("zip").set_index("zip", drop=False).loc[wide.columns]
    places = zips.assign(zip3=zips["zip"].str[:3]).join(states(tidy).set_index("state"), on="state")
    places = places[["zip", "zip3", "state", "division", "region"]].astype("category")

    price, months = wide.to_numpy(), wide.index.to_numpy()
    kept = _has_target(price) & (months % every == 0)[:, None]
    grid = Grid(panel, {})
    growth = pd.Series(grid.mean(change(features.log_index(grid), 12))[:, 0], grid.months)
    groups = {
        "clock": {"origin_year": months[:, None] / 12},
        "index_momentum": {"national_index_growth_12": growth.reindex(months).to_numpy()[:, None]},
    }
    rows = _rows(kept, months, price, group=places["zip"], place=places["zip"])
    return _dataset("ZIP code price level", kept, groups, places, rows, [])


def _counties(
    grid: Grid, title: str, groups: features.Groups, log_base: np.ndarray | None, outlook: bool
) -> Dataset:
    price = np.where(grid["sale_price"] > 0, grid["sale_price"], np.nan)
    kept = _has_target(price)
    if outlook:
        counts = np.isfinite(price).sum(axis=1)
        last = -1 if counts[-1] >= COMPLETE * counts[-2] else -2
        kept[last] = np.isfinite(price[last])
    fips, county = grid.places["fips"], grid.places["county"]
    rows = _rows(kept, grid.months, price, group=fips, fips=fips, place=county)
    if log_base is not None:
        rows["base"] = np.exp(log_base[kept])
        if rows["base"].isna().any():
            year, month = divmod(int(rows["time"][rows["base"].isna()].min()), 12)
            raise CatgridError(
                f"base=true needs an index in {year}-{month + 1:02}. Set it to false."
            )
    notes = [REVISIONS] if "gdp" in grid else []
    return _dataset(title, kept, groups, grid.places[CATEGORIES], rows, notes)


def _has_target(price: np.ndarray) -> np.ndarray:
    kept = np.isfinite(price + earlier(price, -HORIZON))
    if not kept.any():
        raise CatgridError(f"No place has two sale prices {HORIZON} months apart.")
    return kept


def _rows(
    kept: np.ndarray, months: np.ndarray, price: np.ndarray, **labels: pd.Series
) -> pd.DataFrame:
    month, place = np.nonzero(kept)
    time = months[month].astype(np.float64)
    names = [f"{m // 12}-{m % 12 + 1:02}" for m in months + HORIZON]
    return pd.DataFrame(
        {
            "row": np.arange(len(month)),
            "y": earlier(price, -HORIZON)[kept],
            "time": time,
            "known": time + HORIZON,
            **{name: _spread(values, place) for name, values in labels.items()},
            "target_month": pd.array(names, dtype="str").take(month),
            "naive_last": price[kept],
            "naive_drift": features.trend(price)[kept],
        }
    ).astype({name: "str" for name in labels if name != "group"})


def _spread(values: pd.Series, place: np.ndarray) -> pd.Categorical:
    return values.array.take(place).remove_unused_categories()


def _dataset(
    title: str,
    kept: np.ndarray,
    groups: features.Groups,
    places: pd.DataFrame,
    rows: pd.DataFrame,
    notes: list[str],
) -> Dataset:
    """A feature whose source is not in the experiment is empty, and is left out."""
    columns, sources = {}, {}
    for group, tables in groups.items():
        for name, table in tables.items():
            values = np.broadcast_to(table, kept.shape)[kept].astype(np.float32)
            sources[name] = group
            if not np.isnan(values).all():
                columns[name] = values
    place = np.nonzero(kept)[1]
    categories = {name: _spread(values, place) for name, values in places.items()}
    categories["month"] = pd.Categorical.from_codes(rows["time"].astype(int) % 12, MONTHS)
    sources |= dict.fromkeys(categories, "geography")
    about = About(title, TARGET, "rmspe", sources=sources, notes=notes)
    return Dataset(pd.DataFrame(columns | categories), rows, about)
