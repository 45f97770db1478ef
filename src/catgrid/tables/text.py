"""Bytes to text, and text to the forms in which it is compared."""

from collections.abc import Iterable
from math import inf

import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from catgrid.core.errors import CatgridError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def decode(data: bytes) -> str:
    """UTF-8, UTF-16 or Windows-1252 text, without its byte order mark."""
    # The library scores text by how much it resembles prose, which tables don't: left to rank,
    # it reads a UTF-8 minus sign as cp1252. So the first encoding that fits is taken.
    fitting = from_bytes(data, cp_isolation=ENCODINGS, threshold=inf, preemptive_behaviour=False)
    if not fitting:
        raise CatgridError("The file is not UTF-8, UTF-16 or Windows-1252 text. Save it as UTF-8.")
    return str(min(fitting, key=lambda match: ENCODINGS.index(match.encoding)))


def joined(values: pa.Array) -> bytes:
    """The bytes of all the values. A search in them is far quicker than a call to Arrow."""
    _, offsets, data = values.buffers()
    if not len(values) or data is None:
        return b""
    ends = memoryview(offsets).cast("i")
    return bytes(memoryview(data)[ends[values.offset] : ends[values.offset + len(values)]])


def clean(values: pa.Array) -> pa.Array:
    """Remove the differences that nobody can see on screen. Missing becomes empty."""
    values = values.fill_null("")
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.replace_substring_regex(pc.utf8_normalize(values, "NFC"), r"\p{Zs}", " ")
    return pc.utf8_trim(values, " \t\r\n\0\u200b\ufeff")


def fold(values: pa.Array) -> pa.Array:
    """A key shared by values that differ in letter case, typography or a final period."""
    values = pc.utf8_lower(values)
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.utf8_normalize(values, "NFKC")
        for fancy, plain in (("[\u2018’]", "'"), ("[“”]", '"'), (r"\p{Pd}", "-")):
            values = pc.replace_substring_regex(values, fancy, plain)
    return pc.utf8_rtrim(values, ".")


def quoted(values: Iterable[str], most: int = 12) -> str:
    """Values for a message, cut short when they are long or many."""
    listed = list(values)
    shown = [repr(value if len(value) <= 60 else value[:57] + "...") for value in listed[:most]]
    return ", ".join(shown) + f" and {len(listed) - most:,} more" * (len(listed) > most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
