"""Compressed files and zip archives, known by their content."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatch
from math import inf
from typing import IO

from catgrid.core.errors import CatgridError

ZIP = b"PK\x03\x04"
DAMAGE = [OSError, EOFError, RuntimeError, zipfile.BadZipFile, lzma.LZMAError, zlib.error]
with suppress(ImportError):  # Python can be built without it, so Arrow reads plain zstd files
    from compression.zstd import ZstdError

    DAMAGE.append(ZstdError)


def _zstd(file: IO[bytes]) -> IO[bytes]:
    from pyarrow import CompressedInputStream

    return CompressedInputStream(file, "zstd")


OPENERS: dict[bytes, Callable] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
    rb"\(\xb5/\xfd": _zstd,
}


def unpacked(
    file: IO[bytes], into: Callable[[], IO[bytes]], title: str, member: str = "", most: float = inf
) -> IO[bytes]:
    """The file itself if it is not packed, or else what `into` gives, filled with its content.

    `member` is a pattern for the file to take from a zip archive that may have several.
    """
    file.seek(0)
    head = file.read(8)
    file.seek(0)
    opener = next((opener for start, opener in OPENERS.items() if re.match(start, head)), None)
    try:
        stream = _member(file, title, member) if head.startswith(ZIP) else opener and opener(file)
        if not stream:
            file.seek(0)
            return file
        plain = into()
        with stream:
            while plain.write(stream.read(1 << 20)):
                if plain.tell() > most:
                    raise CatgridError(
                        f"{title} is over the limit of {most:,} bytes when unpacked."
                    )
    except tuple(DAMAGE) as error:
        raise CatgridError(f"{title} cannot be unpacked, and may be cut off: {error}") from None
    plain.seek(0)
    return plain


def _member(file: IO[bytes], title: str, pattern: str) -> IO[bytes] | None:
    """None for a workbook, which is read as it is."""
    archive = zipfile.ZipFile(file)
    names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)\.[^./]|^__MACOSX", n)]
    if {"[Content_Types].xml", "mimetype"} & {*names}:
        return None
    if pattern:
        names = [n for n in names if n == pattern or fnmatch(n.lower(), pattern)]
    if len(names) == 1:
        return archive.open(names[0])
    if pattern:
        raise CatgridError(f"{title} has {len(names) or 'no'} files named like {pattern}.")
    raise CatgridError(
        f"{title} holds {len(names)} files: {', '.join(map(repr, names[:5]))}. "
        "Unpack the one with the table."
    )
