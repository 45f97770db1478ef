"""CSV in which users' text stays text when a spreadsheet opens it."""

import re
from typing import Any

import pandas as pd

# What a spreadsheet would run. A plain signed number is harmless.
FORMULA = re.compile(r"^(?=\s*[=+\-@]|[\t\r])(?![+-][.,]?[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?\Z)")


def csv(frame: pd.DataFrame, synthetic: bool = False) -> str:
    """Text that would be run as a formula gets the leading apostrophe that spreadsheets know."""
    safe = frame.assign(synthetic=True) if synthetic else frame.copy(deep=False)
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        safe[name] = frame[name].map(_inert)
    return safe.rename(columns=_inert).to_csv(index=False, lineterminator="\n")


def marked(frame: pd.DataFrame) -> list[str]:
    """The values that `csv` gives an apostrophe."""
    texts = (frame[name].dropna().unique() for name in frame.select_dtypes(exclude="number"))
    return sorted({value for values in texts for value in values if _inert(value) != value})


def _inert(value: Any) -> Any:
    return FORMULA.sub("'", value) if isinstance(value, str) else value
