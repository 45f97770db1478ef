"""How each column becomes features: learned from the training file, and kept as plain data.

A column's entry has its `name` and `role`, which is all that text needs. A category adds its
`levels`, whether it had `gaps`, and as `novelty` the chance that another row brings a new level. A
number or a date adds `features` (each with a `name`, a `part` and an `offset`), the `style` and
`unit` in which it was written, and the `words` that were read as missing. A date also has the
`zone` of its times, and the first year of its `century`.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from catgrid.core.errors import check_format
from catgrid.tables import dates
from catgrid.tables.cells import Column
from catgrid.tables.parser import Parsed

VERSION = 2
LARGEST = np.finfo(np.float32).max

ColumnSchema = dict[str, Any]


def columns(schema: dict[str, Any]) -> list[ColumnSchema]:
    """The entries, with version 1's fixed rules spelled out for a schema of that version."""
    check_format("The model's description of its input", schema["version"], VERSION)
    rules = {"zone": "+00:00", "century": 1969, "novelty": 1.0, "codes_as_numbers": True}
    return [rules | entry if schema["version"] == 1 else entry for entry in schema["columns"]]


def measured(column: Column, role: str, parsed: Parsed, taken: Collection[str]) -> ColumnSchema:
    """The entry of a number or a date. New features avoid the names in `taken`."""
    features = []
    for part, values in _parts(role, parsed.sure()[parsed.valid]).items():
        name = column.name if role == "number" else f"{column.name} ({part})"
        while role == "date" and name in taken:
            name += "_"
        values = values[~np.isnan(values)]
        if part in ("value", "days") or np.ptp(values) > 0:
            features.append({"name": name, "part": part, "offset": _offset(values)})
    return {
        "name": column.name,
        "role": role,
        "features": features,
        "style": parsed.style,
        "unit": parsed.unit,
        "words": sorted(column.texts(parsed.stray)) if parsed.stray.any() else [],
        **parsed.calendar,
    }


def measure(entry: ColumnSchema, column: Column, parsed: Parsed) -> dict[str, np.ndarray]:
    """The features of a number or a date."""
    parts = _parts(entry["role"], parsed.sure())
    return {
        feature["name"]: narrowed(parts[feature["part"]] - feature["offset"])[column.codes]
        for feature in entry["features"]
    }


def narrowed(values: np.ndarray) -> np.ndarray:
    return values.clip(-LARGEST, LARGEST).astype(np.float32)


def feature_names(entry: ColumnSchema) -> list[str]:
    return [feature["name"] for feature in entry.get("features", [entry])]


def _parts(role: str, values: np.ndarray) -> dict[str, np.ndarray]:
    return dates.parts(values) if role == "date" else {"value": values}


def _offset(values: np.ndarray) -> float:
    """What to subtract so that float32 still tells values apart, as epoch seconds need."""
    low, high = values.min(), values.max()
    middle = low / 2 + high / 2
    if abs(middle) / 2 <= high / 2 - low / 2 or abs(middle) > LARGEST:
        return 0.0
    distinct = np.unique(values)
    return float(middle) if (np.diff(distinct.astype(np.float32)) == 0).any() else 0.0
