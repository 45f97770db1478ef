"""Numeric features by group, each a table of months by counties. Growth is a change in logs."""

import numpy as np
import pandas as pd

from catgrid.panel.grid import Grid, change, first, trailing

Groups = dict[str, dict[str, np.ndarray]]


def published(grid: Grid) -> Groups:
    """The sources' own columns, as logs and rates."""
    income, gdp = grid.log("income_per_person"), grid.log("gdp")
    people = grid.log("population")
    return {
        "zillow": {
            "log_home_value": grid.log("home_value"),
            "log_rent": grid.log("rent"),
            "log_sale_count": np.log1p(trailing(grid["sale_count"].clip(0), 3)),
            "log_listings": grid.log("listings"),
            "log_days_on_market": grid.log("days_on_market"),
            "log_days_to_pending": grid.log("days_to_pending"),
            "price_reduction": grid["price_reduction"],
            "price_cut_share": grid["price_cut_share"],
            "foreclosure_share": grid["foreclosure_share"],
        },
        "bea": {
            "log_income_per_person": income,
            "log_gdp_per_person": gdp - grid.log("bea_population"),
            "gdp_growth": change(gdp, 12),
        },
        "census_population": {
            "log_population": people,
            "natural_change": grid["birth_rate"] - grid["death_rate"],
        },
        "census_migration": {
            name: grid[name]
            for name in ("population_growth", "domestic_migration", "international_migration")
        },
        "census_saipe": {
            "poverty_rate": grid["poverty_rate"],
            "log_household_income": grid.log("household_income"),
        },
        "usda": {"unemployment_rate": grid["unemployment_rate"]},
        "fred": {
            "prime_rate": grid["prime_rate"],
            "mortgage_rate": grid["mortgage_rate"],
            "inflation": change(grid.log("cpi"), 12),
        },
        "cbp": {
            "log_establishments_per_person": grid.log("establishments") - people,
            "log_employees_per_person": grid.log("employees") - people,
        },
        "centroids": {"latitude": grid["latitude"], "longitude": grid["longitude"]},
    }


def log_index(grid: Grid) -> np.ndarray:
    """The home value index or, in an experiment without one, the rent index."""
    return grid.log("home_value" if "home_value" in grid else "rent")


def imputed_index(grid: Grid) -> np.ndarray:
    """The log index, estimated where it is missing from that month's other counties.

    The estimate is a regression on income, size and poverty, plus the nearest counties' residual.
    Migration stays out of it, so that leaving out `census_migration` leaves out all of it.
    """
    index = log_index(grid)
    inputs = [grid.log(name) for name in ("household_income", "income_per_person", "population")]
    inputs.append(grid["poverty_rate"] / 10)
    centred = np.nan_to_num(np.stack([x - grid.mean(x) for x in inputs], axis=-1))
    fitted = np.full(grid.shape, np.nan)
    for month, (x, y) in enumerate(zip(centred, index, strict=True)):
        known = ~np.isnan(y)
        if known.any():
            seen = x[known] - x[known].mean(axis=0)
            ridge = 0.1 * np.eye(len(inputs))  # an input may be absent, or a month nearly empty
            fitted[month] = x @ np.linalg.solve(seen.T @ seen + ridge, seen.T @ y[known])
    return first(index, fitted + grid.nearby(index - fitted))


def market(grid: Grid, imputed: np.ndarray) -> Groups:
    """The index and its momentum, in the county and around it. No sale price enters."""
    index = log_index(grid)
    year, quarter = change(index, 12), change(index, 3)
    year_nearby = grid.nearby(year)
    return {
        "index_momentum": {
            "log_index": imputed,
            "index_growth_3": first(quarter, grid.nearby(quarter)),
            "index_growth_12": first(year, year_nearby),
        },
        "neighbours": {
            "nearby_log_index": grid.nearby(index),
            "nearby_index_growth_12": year_nearby,
            "state_index_growth_12": grid.mean(year, "state"),
        },
    }


def anchor(grid: Grid) -> np.ndarray:
    """An estimate of the log price at the origin, with less noise than that month's price."""
    return trailing(grid.log("sale_price"), 12)


def history(grid: Grid, imputed: np.ndarray, base: np.ndarray) -> Groups:
    """The county's own prices relative to `base`, and the prices around it."""
    price = grid.log("sale_price")
    year = trailing(price, 12)
    growth = change(trailing(price, 3), 12)
    gap = year - trailing(imputed, 12)
    return {
        "price_history": {
            "log_base": base,
            "price_now": price - base,
            "price_3": trailing(price, 3) - base,
            "price_6": trailing(price, 6) - base,
            "price_24": trailing(price, 24) - base,
            "price_growth_12": change(year, 12),
            "price_noise": trailing(np.abs(change(price, 1)), 12),
        },
        "price_context": {
            "metro_price_growth_12": grid.mean(growth, "metro"),
            "state_price_growth_12": grid.mean(growth, "state"),
            "price_to_index": gap,
        },
    }


def trend(price: np.ndarray) -> np.ndarray:
    """The trailing 12-month mean, carried 12 months ahead at the nation's latest rate of growth."""
    year = trailing(np.log(price), 12)
    growth = pd.DataFrame(change(year, 12)).median(axis=1).fillna(0).to_numpy()
    months = 12 + 5.5  # a trailing mean stands for the middle of its window
    return np.exp(year + growth[:, None] * months / 12)
