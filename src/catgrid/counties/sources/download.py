"""Put one source file in the download folder, checked, with a receipt."""

import shutil
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

from catgrid.core.errors import CatgridError
from catgrid.core.files import atomic, read_json, sha256, write_json
from catgrid.counties.sources.tidy import read_file

FORMAT = 1
TIMEOUT_S = (15, 60)  # to connect, and between two chunks
WAITS_S = (1, 4, 15)  # before each retry
PROGRESS_S = 2
MAX_BYTES = 500_000_000  # the largest source is 14 MB
TRANSIENT = {408, 425, 429, 500, 502, 503, 504}


def fetch(
    source: str,
    config: dict[str, Any],
    file: dict[str, Any],
    folder: Path,
    mirror: str | None,
    check_hash: bool = True,
) -> dict[str, Any]:
    """Make `folder / file["name"]` a valid copy, and return its address, date, hash and size.

    A copy from a web address is kept until it is deleted or damaged, so that a rerun sees the
    same data although the publisher has moved on.
    """
    name = file["name"]
    if Path(name).name != name or name.startswith("."):
        raise CatgridError(f"Source {source}: {name!r} must be a plain file name.")
    path, receipt_path = folder / name, folder / ".receipts" / f"{name}.json"
    pinned = file.get("sha256") if check_hash else None
    origin = _origin(source, file, mirror)

    kept = _receipt(path, receipt_path)
    if kept and pinned in (None, kept["sha256"]) and _is_copy(kept, origin):
        return kept

    with atomic(path) as scratch:
        try:
            if isinstance(origin, Path):
                shutil.copyfile(origin, scratch)
            else:
                _download(origin, scratch, name)
            found = sha256(scratch)
            if found != file.get("sha256"):  # a file with the pinned hash is known to be readable
                read_file(config, file, scratch)
            if pinned not in (None, found):
                raise CatgridError(
                    f"its SHA-256 is {found}, not the expected {pinned}. If the change is meant, "
                    "add the override check_hashes=false."
                )
        except (CatgridError, OSError) as error:
            raise CatgridError(
                f"Source {source}: cannot use {name} from {_public(origin)}: "
                f"{str(error).rstrip('.')}. Nothing was cached. Try again, or put a good copy in "
                "a folder and pass mirror=FOLDER."
            ) from error
    receipt = {
        "format": FORMAT,
        "name": name,
        "address": _public(origin),
        "date": datetime.now(UTC).isoformat(timespec="seconds"),
        "sha256": found,
        "bytes": path.stat().st_size,
    }
    write_json(receipt_path, receipt)
    return receipt


def _origin(source: str, file: dict[str, Any], mirror: str | None) -> Path | str:
    name = file["name"]
    if not mirror:
        if not file.get("url"):
            raise CatgridError(f"Source {source}: {name} has no address. Pass mirror=FOLDER.")
        return file["url"]
    parts = urlsplit(mirror)
    if parts.scheme in ("http", "https"):
        return parts._replace(path=f"{parts.path.rstrip('/')}/{quote(name)}").geturl()
    path = Path(mirror).expanduser().resolve() / name
    if not path.is_file():
        address = f" (from {file['url']})" if file.get("url") else ""
        raise CatgridError(
            f"Source {source}: the mirror {path.parent} has no file {name}. "
            f"Put it there{address}, or leave the source out."
        )
    return path


def _public(origin: Path | str) -> str:
    """The address without the password that a private mirror may need."""
    if isinstance(origin, Path):
        return str(origin)
    parts = urlsplit(origin)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _receipt(path: Path, receipt_path: Path) -> dict[str, Any] | None:
    """The file's receipt, if the file is still what it describes."""
    try:
        receipt = read_json(receipt_path)
        valid = receipt["format"] == FORMAT and receipt["sha256"] == sha256(path)
    except (OSError, ValueError, KeyError):
        return None
    return receipt if valid else None


def _is_copy(receipt: dict[str, Any], origin: Path | str) -> bool:
    if isinstance(origin, Path):
        return sha256(origin) == receipt["sha256"]
    return _public(origin) == receipt["address"]


def _download(url: str, path: Path, name: str) -> None:
    import requests

    for wait in (*WAITS_S, None):
        try:
            with requests.get(url, stream=True, timeout=TIMEOUT_S) as response:
                if response.ok:
                    return _save(response, path, name)
                problem = f"the server answered {response.status_code} {response.reason}"
                if response.status_code not in TRANSIENT:
                    break
        except requests.exceptions.ChunkedEncodingError:
            problem = "the download was cut off"
        except (requests.ConnectionError, requests.Timeout) as error:
            problem = f"the server cannot be reached or stopped answering ({type(error).__name__})"
        if wait is not None:
            print(f"{name}: {problem}; trying again in {wait} s", file=sys.stderr, flush=True)
            time.sleep(wait)
    raise CatgridError(problem)


def _save(response: Any, path: Path, name: str) -> None:
    length = response.headers.get("Content-Length", "")
    total = f" of {int(length) / 1e6:.1f}" if length.isdigit() else ""
    shown = -float("inf")
    with path.open("wb") as stream:
        for chunk in response.iter_content(1 << 16):
            stream.write(chunk)
            if stream.tell() > MAX_BYTES:
                raise CatgridError(f"it is larger than {MAX_BYTES / 1e6:.0f} MB")
            if time.monotonic() - shown > PROGRESS_S:
                shown = time.monotonic()
                print(f"{name}: {stream.tell() / 1e6:.1f}{total} MB", file=sys.stderr, flush=True)
