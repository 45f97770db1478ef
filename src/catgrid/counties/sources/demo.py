"""A small synthetic mirror in the publishers' layouts, with known group effects."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from catgrid.core.files import atomic, write_text

SIDE = 12  # counties along each side of a square country; a state is three by three
YEARS = np.arange(2007, 2019)
MONTHS = pd.date_range("2009-01", "2018-12-31", freq="ME")  # target year 2011 needs a history
FIRST_STATE = 81  # no real state has a code this high
NOISE = 0.04


def counties(seed: int) -> pd.DataFrame:
    """The invented counties, with the effects on log price that a model should recover."""
    rng = np.random.default_rng(seed)
    north, east = np.divmod(np.arange(SIDE**2), SIDE)
    state, within = north // 3 * 4 + east // 3, north % 3 * 3 + east % 3
    metro = north // 2 * 6 + east // 2
    in_metro = (rng.random(36) < 0.7)[metro]
    migration = rng.normal(0, 6, 16)[state]
    return pd.DataFrame(
        {
            "state_code": FIRST_STATE + state,
            "county_code": 2 * within + 1,
            "fips": [
                f"{FIRST_STATE + s}{2 * c + 1:03}" for s, c in zip(state, within, strict=True)
            ],
            "name": [f"Synthetic County {i + 1}" for i in range(SIDE**2)],
            "state": [f"Synthetic State {chr(65 + s)}" for s in state],
            "metro": np.where(in_metro, [f"Synthetic Metro {m + 1}" for m in metro], ""),
            "division": state // 2 + 1,
            "region": state // 4 + 1,
            "longitude": -110 + 2.0 * east,
            "latitude": 30 + 1.5 * north,
            "state_effect": rng.normal(0, 0.25, 16)[state],
            "metro_effect": rng.normal(0.1, 0.15, 36)[metro] * in_metro,
            "county_effect": rng.normal(0, 0.12, SIDE**2),
            "migration": migration + rng.normal(0, 2, SIDE**2),
            "growth": 0.035 + 0.003 * migration,  # a year; states that draw people rise faster
        }
    )


def generate(folder: Path, seed: int) -> None:
    """Write the files that the `demo_*` sources name."""
    places = counties(seed)
    rng = np.random.default_rng([seed, 1])
    effect = places[["state_effect", "metro_effect", "county_effect"]].sum(axis=1).to_numpy()
    prices, index = _market(places, effect, rng)
    people = rng.lognormal(11, 0.8, (len(places), 1))
    people = people * np.exp(np.outer(places["migration"] / 1000 + 0.004, YEARS - YEARS[0]))
    income = 10.5 + 0.2 * effect[:, None] + rng.normal(0, 0.1, (len(places), 1))
    income = np.exp(income + 0.03 * (YEARS - YEARS[0]) + rng.normal(0, 0.01, people.shape))
    centres = ["state_code", "county_code", "name", "latitude", "longitude"]
    tables = {
        "sale_price": _zillow(places, prices),
        "home_value": _zillow(places, index),
        "population": _population(places, people, rng),
        "states": _states(places),
        "centroids": places[centres].set_axis(
            ["STATEFP", "COUNTYFP", "COUNAME", "LATITUDE", "LONGITUDE"], axis=1
        ),
    }
    for name, table in tables.items():
        write_text(folder / f"synthetic_{name}.csv", table.to_csv(index=False))
    bea = _bea(places, {2: people, 3: income}).to_csv(index=False).encode()
    _write_zip(folder / "synthetic_income.zip", {"CAINC1__ALL_AREAS_synthetic.csv": bea})
    _write_zip(folder / "synthetic_shapes.zip", _shapes(places))


def _market(
    places: pd.DataFrame, effect: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Noisy seasonal sale prices, and an index that is smooth but off by a county's own factor."""
    count, age = len(places), np.arange(len(MONTHS))
    trend = np.outer(places["growth"], (age - age.mean()) / 12)
    value = 12 + effect[:, None] + trend + rng.normal(0, 0.003, trend.shape).cumsum(axis=1)
    season = 0.03 * np.sin(2 * np.pi * (age - 3) / 12)
    prices = np.exp(value + season + rng.normal(0, NOISE, value.shape))
    index = np.exp(value + rng.normal(0, 0.12, (count, 1)))
    # As in the real files, some counties start late, miss months, or have no index.
    start = np.where(rng.random(count) < 0.15, rng.integers(24, 104, count), 0)
    prices[(age < start[:, None]) | (rng.random(value.shape) < 0.02)] = np.nan
    index[rng.random(count) < 0.2] = np.nan
    return prices, index


def _zillow(places: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    names = ["RegionName", "StateName", "Metro", "StateCodeFIPS", "MunicipalCodeFIPS"]
    regions = places[["name", "state", "metro", "state_code", "county_code"]].set_axis(
        names, axis=1
    )
    months = pd.DataFrame(values.round(-2), columns=MONTHS.strftime("%Y-%m-%d"))
    return regions.join(months).reset_index(names="RegionID")


def _bea(places: pd.DataFrame, lines: dict[int, np.ndarray]) -> pd.DataFrame:
    areas = pd.DataFrame({"GeoFIPS": places["fips"], "GeoName": places["name"]})
    return pd.concat(
        areas.assign(LineCode=line).join(pd.DataFrame(values.round(), columns=YEARS))
        for line, values in lines.items()
    )


def _population(places: pd.DataFrame, people: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    table = places[["state_code", "county_code", "name"]]
    table = table.set_axis(["STATE", "COUNTY", "CTYNAME"], axis=1).assign(SUMLEV="050")
    table = table.join(pd.DataFrame(people.round(), columns=YEARS).add_prefix("POPESTIMATE"))
    means = {"RBIRTH": 12, "RDEATH": 10, "RINTERNATIONALMIG": 2}
    for name, mean in {**means, "RDOMESTICMIG": places[["migration"]].to_numpy()}.items():
        rates = mean + rng.normal(0, 0.5, (len(places), len(YEARS) - 1))
        table = table.join(pd.DataFrame(rates.round(2), columns=YEARS[1:]).add_prefix(name))
    return table


def _states(places: pd.DataFrame) -> pd.DataFrame:
    states = places.drop_duplicates("state")
    return states[["state"]].assign(
        state_fips=states["state_code"],
        postal=states["state"],
        division=[f"Synthetic Division {k}" for k in states["division"]],
        region=[f"Synthetic Region {k}" for k in states["region"]],
    )


def _shapes(places: pd.DataFrame) -> dict[str, bytes]:
    import shapefile

    shp, dbf = io.BytesIO(), io.BytesIO()
    corners = [(-1, -0.75), (-1, 0.75), (1, 0.75), (1, -0.75), (-1, -0.75)]
    with shapefile.Writer(shp=shp, dbf=dbf) as writer:
        writer.field("GEOID", "C", 5)
        for code, x, y in places[["fips", "longitude", "latitude"]].values:
            writer.poly([[(x + dx, y + dy) for dx, dy in corners]])
            writer.record(code)
    table = bytearray(dbf.getvalue())
    table[1:4] = (118, 12, 31)  # the header holds today's date, which would change the file's hash
    return {"synthetic.shp": shp.getvalue(), "synthetic.dbf": bytes(table)}


def _write_zip(path: Path, members: dict[str, bytes]) -> None:
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # a ZipInfo has a fixed date
