"""Bytes to text, and text to the forms in which it is compared."""

import codecs
import io
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice
from math import inf
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from catgrid.core.errors import CatgridError

CODECS = {"utf_8": "utf_8_sig", "cp1252": "cp1252"}
NOT_TEXT = "The file is not UTF-8, UTF-16 or Windows-1252 text throughout. Save it as UTF-8."


def encoding(file: IO[bytes]) -> str:
    """What a byte order mark says, or else the first lines that aren't ASCII, however late."""
    file.seek(0)
    if file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf_16"
    file.seek(0)
    lines = b"".join(islice((line for line in file if not line.isascii()), 1000))
    # The library scores text by how much it resembles prose, which tables don't: left to rank,
    # it reads a UTF-8 minus sign as cp1252. So the first encoding that fits is taken.
    fitting = from_bytes(lines, cp_isolation=[*CODECS], threshold=inf, preemptive_behaviour=False)
    if not fitting:
        raise CatgridError(NOT_TEXT)
    return CODECS[min((match.encoding for match in fitting), key=[*CODECS].index)]


def pieces(file: IO[bytes], encoding: str, size: int) -> Iterator[str]:
    """The file's text without its byte order mark, `size` bytes at a time."""
    file.seek(0)
    try:
        yield from codecs.iterdecode(iter(lambda: file.read(size), b""), encoding)
    except UnicodeError:
        raise CatgridError(NOT_TEXT) from None


def decode(data: bytes) -> str:
    file = io.BytesIO(data)
    return "".join(pieces(file, encoding(file), len(data)))


def offsets(values: pa.Array) -> np.ndarray:
    """Where each string starts in the array's bytes, and where the last one ends."""
    return np.frombuffer(values.buffers()[1], np.int32, len(values) + 1, 4 * values.offset)


def joined(values: pa.Array) -> bytes:
    if not len(values):
        return b""
    ends = offsets(values)
    return bytes(memoryview(values.buffers()[2] or b"")[ends[0] : ends[-1]])


def clean(values: pa.Array) -> pa.Array:
    """Remove the differences that nobody can see on screen. Missing becomes empty."""
    values = values.fill_null("") if values.null_count else values
    data = joined(values)
    if not data.isascii():
        if not unicodedata.is_normalized("NFC", data.decode()):  # far quicker than normalising
            values = pa.array([unicodedata.normalize("NFC", text) for text in values.to_pylist()])
        values = pc.replace_substring_regex(values, r"\p{Zs}", " ")
    elif not any(space in data for space in b" \t\r\n\0"):
        return values
    return pc.utf8_trim(values, " \t\r\n\0\u200b\ufeff")


def fold(values: pa.Array) -> pa.Array:
    """A key shared by values that differ in letter case, typography or a final period."""
    values = pc.utf8_lower(values)
    if not joined(values).isascii():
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
