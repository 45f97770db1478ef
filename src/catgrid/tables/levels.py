"""A category's levels: one spelling for each, and a new file's values matched to them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from catgrid.tables.cells import EXACT, Column, mask, spell
from catgrid.tables.numbers import scan
from catgrid.tables.parser import Parsed, Parser
from catgrid.tables.text import fold

PADDED = r"^0\d+$|^\d{16,}$"  # digits that would not survive as a number


def tidy(column: Column, parsed: Parsed) -> Column:
    """Make 2 and 2.0 one level, and leave codes such as 007 as they are."""
    if _all_numbers(column, parsed):
        respelled = pc.coalesce(spell(parsed.values), column.values)
        fractions = parsed.values[parsed.values % 1 > 0]
        if len(np.unique(fractions)) == len(fractions):  # versions 1.1 and 1.10 stay apart
            return column.respelled(respelled)
    return column.respelled(_without_point_zero(column))


def _without_point_zero(column: Column) -> pa.Array:
    return pc.replace_substring_regex(column.values, r"^(-?\d+)\.0+$", r"\1")


def _all_numbers(column: Column, parsed: Parsed) -> bool:
    if parsed.stray.any() or parsed.doubt or parsed.unit:
        return False
    return not (np.abs(parsed.values) >= EXACT).any() and not column.matches(PADDED).any()


def categorical(column: Column) -> pd.Categorical:
    """Levels in sorted order, and empty cells as missing."""
    order = pc.sort_indices(column.values).to_numpy()
    order = order[~column.empty[order]]
    ranks = np.full(len(column.values), -1, np.int32)
    ranks[order] = np.arange(len(order))
    names = pd.Index(column.values.take(order).to_pandas(), dtype="str")
    return pd.Categorical.from_codes(ranks[column.codes], names, validate=False)


def lookalikes(column: Column) -> list[str]:
    """Two levels that are probably one, or nothing."""
    keys = pc.dictionary_encode(fold(column.values)).indices.to_numpy()
    shared = np.bincount(keys, ~column.empty) > 1
    return column.texts(keys == shared.argmax())[:2] if shared.any() else []


def match(column: Column, known: list[str], parser: Parser) -> Column:
    """Give an unseen value the spelling of the only known level that it could be.

    Spreadsheets and pandas turn 007 into 7 and true into TRUE on the way to a new file.
    """
    new = unseen(column, known)
    if not new.any():
        return column
    closest = _closest(column, parser.numbers(column, unit=""), pa.array(known, pa.string()))
    return column.respelled(pc.if_else(new, closest, column.values))


def unseen(column: Column, known: list[str]) -> np.ndarray:
    return ~mask(pc.is_in(column.values, pa.array(known, pa.string()))) & ~column.empty


def _closest(column: Column, parsed: Parsed, levels: pa.Array) -> pa.Array:
    known = Column("", levels, np.arange(len(levels)))
    keys = Column.of("", _key(levels, scan(known).values(".")))
    single = keys.counts[keys.codes] == 1
    own = _key(column.values, np.where(bool(parsed.doubt), np.nan, parsed.values))
    found = pc.index_in(own, keys.values.take(keys.codes[single]))
    return pc.coalesce(levels.filter(single).take(found), _without_point_zero(column))


def _key(values: pa.Array, numbers: np.ndarray) -> pa.Array:
    return pc.coalesce(spell(np.where(np.abs(numbers) < EXACT, numbers, np.nan)), fold(values))
