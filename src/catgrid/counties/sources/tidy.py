"""Turn a source's files into its tidy table.

A series has `time` (the last month of the period, as `12 * year + month - 1`), a place unless it
is national, and its values. Tables without `time` describe the geography.
"""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from catgrid.core.errors import CatgridError

if TYPE_CHECKING:  # a download of a pinned file never needs pandas
    import pandas as pd

#: A file of conf/source, as plain data.
Source = dict[str, Any]
ADDRESS = ("name", "url", "copy", "sha256")
PLACES = ("region_id", "fips")


def month_name(time: int) -> str:
    return f"{time // 12}-{time % 12 + 1:02}"


def read_file(source: Source, file: dict[str, Any], path: Path) -> pd.DataFrame:
    """Read one file. Its entry's keys besides the address, such as `year`, are reader options."""
    own = {key: value for key, value in file.items() if key not in ADDRESS}
    reader = resolve_name(source["reader"])
    try:
        table = reader(path, **source.get("options", {}), **own)
    except CatgridError:
        raise
    except (ValueError, LookupError) as error:  # a layout that the reader did not foresee
        raise CatgridError(f"its reader failed ({type(error).__name__}: {error}).") from error
    if table.empty:
        raise CatgridError("it holds no values.")
    if "time" in table:
        table = table.drop_duplicates() if table.duplicated(_key(table)).any() else table
        twice = table[table.duplicated(_key(table))]
        if len(twice):
            place = "".join(f" of {name} {twice[name].iloc[0]}" for name in _key(table)[1:])
            month = month_name(twice["time"].iloc[0])
            raise CatgridError(f"it gives two values for {month}{place}.")
    return table


def tidy(name: str, source: Source, paths: dict[str, Path], out: Path) -> pd.DataFrame:
    """Write the source's table to `out`. Where its files overlap, the first one listed counts."""
    import pandas as pd

    parts = []
    for file in source["files"]:
        try:
            parts.append(read_file(source, file, paths[file["name"]]))
        except (CatgridError, OSError) as error:
            raise CatgridError(
                f"Source {name}: cannot use {paths[file['name']]}: {str(error).rstrip('.')}. "
                "Delete it and run again."
            ) from error
    table = pd.concat(parts, ignore_index=True)
    if len(parts) > 1 and "time" in table:
        table = table.drop_duplicates(_key(table))
    out.parent.mkdir(parents=True, exist_ok=True)
    table.to_parquet(out, index=False)
    return table


def _key(table: pd.DataFrame) -> list[str]:
    return ["time", *[name for name in PLACES if name in table][:1]]
