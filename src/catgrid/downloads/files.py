"""Which address a file comes from, whether it can be used, and whether it is still in place."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote, urlsplit

from catgrid.core.archives import unpacked
from catgrid.core.errors import CatgridError
from catgrid.core.files import atomic, read_json, sha256, write_json

if TYPE_CHECKING:
    from catgrid.downloads.web import Host

FORMAT = 1
COPIES = "copies"  # kept apart, so that experiments that prefer either never replace the other's

#: `failed` gives the reason for each origin that was tried in vain. If one served, it is `origin`,
#: and there are `path` (in the download folder), `address`, `date`, `sha256` and `bytes`.
Receipt = dict[str, Any]


@dataclass(frozen=True)
class File:
    """`sha256` is that of `copy`. Without a copy it is that of `url`, which must never change."""

    name: str
    url: str | None = None
    copy: str | None = None
    sha256: str | None = None
    check: Callable[[Path], object] | None = None  # raises if the file cannot be read
    made_in: Path | None = None  # for a generated file, the folder that has it
    member: str | None = None  # its place in the zip archive at `url`; a mirror has it unpacked


class _Origin(NamedTuple):
    kind: str  # publisher, copy or mirror
    address: Path | str
    path: str
    pinned: bool


def fetch(
    files: list[File], folder: Path, mirror: str | None, prefer: str, check_hashes: bool
) -> dict[str, Any]:
    """Bring each file from the first origin that has a usable one, and return the receipts.

    A file from the web is kept until it is deleted or damaged, so that a rerun sees the same data
    although the publisher has moved on.
    """
    from multiprocessing.pool import ThreadPool  # whose threads do not hold up Ctrl-C

    for file in files:
        if Path(file.name).name != file.name or file.name.startswith("."):
            raise CatgridError(f"{file.name!r} must be a plain file name.")
        if any(other.name == file.name and other.url != file.url for other in files):
            raise CatgridError(f"Two addresses are given for {file.name}. Rename one file.")
    fetcher = _Fetcher(folder, check_hashes)
    work = {file.name: (file, _origins(file, mirror, prefer)) for file in files}
    with ThreadPool(len(work) or 1) as pool:
        receipts = pool.starmap(fetcher.first, work.values(), chunksize=1)
    return {"mirror": _public(mirror or ""), "files": dict(zip(work, receipts, strict=True))}


def is_settled(receipts: dict[str, Any], folder: Path, mirror: str | None) -> bool:
    """Whether fetching again would change nothing."""
    return receipts["mirror"] == _public(mirror or "") and all(
        not receipt["failed"]
        and _holds(folder / receipt["path"], receipt)
        and (receipt["mirrored"] is None or _holds(Path(receipt["mirrored"]), receipt))
        for receipt in receipts["files"].values()
    )


def _holds(path: Path, receipt: Receipt) -> bool:
    """A file with its recorded size and time is not read."""
    if not path.is_file() or (stat := path.stat()).st_size != receipt["bytes"]:
        return False
    return stat.st_mtime_ns == receipt.get("modified") or sha256(path) == receipt["sha256"]


def _origins(file: File, mirror: str | None, prefer: str) -> list[_Origin]:
    if file.made_in:
        return [_Origin("mirror", file.made_in.resolve() / file.name, file.name, False)]
    both = [
        _Origin("publisher", file.url or "", file.name, pinned=not file.copy),
        _Origin("copy", file.copy or "", f"{COPIES}/{file.name}", pinned=True),
    ]
    flat = both[0]._replace(kind="mirror")
    both.sort(key=lambda origin: origin.kind != prefer)
    if not mirror:
        return [origin for origin in both if origin.address] or both[:1]
    parts = urlsplit(mirror)
    if parts.scheme in ("http", "https"):
        url = parts._replace(path=f"{parts.path.rstrip('/')}/{quote(file.name)}").geturl()
        return [flat._replace(address=url)]
    root = Path(mirror).expanduser().resolve()
    found = next((origin for origin in both if (root / origin.path).is_file()), flat)
    return [found._replace(kind="mirror", address=root / found.path)]


def _public(address: Path | str) -> str:
    """The address without the password that a private mirror may need."""
    if "://" not in str(address):
        return str(address)
    parts = urlsplit(str(address))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _unpack(path: Path, member: str) -> None:
    """Replace a zip archive by one of its files."""
    from catgrid.downloads.web import MAX_BYTES

    with atomic(path) as scratch, scratch.open("wb") as plain, path.open("rb") as packed:
        if unpacked(packed, lambda: plain, "the archive", member, MAX_BYTES) is packed:
            raise CatgridError("it is not an archive")


class _Fetcher:
    def __init__(self, folder: Path, check_hashes: bool) -> None:
        self.folder, self.check_hashes = folder, check_hashes
        self.hosts: dict[str, Host] = {}
        self.told: set[str] = set()
        self.lock = Lock()  # reading a file takes many times its size in memory

    def first(self, file: File, origins: list[_Origin]) -> Receipt:
        failed: dict[str, str] = {}
        for origin in origins:
            pinned = file.sha256 if origin.pinned and self.check_hashes else None
            try:
                receipt = self._kept(origin, pinned) or self._bring(file, origin, pinned)
            except CatgridError as error:
                reason = failed[origin.kind] = str(error).rstrip(".")
                # A host that is down fails all of its files alike.
                if (kind := reason.replace(file.name, "")) not in self.told:
                    self.told.add(kind)
                    self._say(f"{file.name}: not from the {origin.kind}: {reason}.")
            else:
                mirrored = str(origin.address) if isinstance(origin.address, Path) else None
                found = {"origin": origin.kind, "path": origin.path, "mirrored": mirrored}
                return receipt | found | {"failed": failed}
        return {"failed": failed}

    def _say(self, line: str) -> None:
        print(line + "\n", end="", flush=True)  # in one write, so that threads' lines stay whole

    def _receipt(self, origin: _Origin) -> Path:
        return self.folder / ".receipts" / f"{origin.path}.json"

    def _kept(self, origin: _Origin, pinned: str | None) -> Receipt | None:
        try:
            receipt = read_json(self._receipt(origin))
            found = sha256(self.folder / origin.path)
            if isinstance(origin.address, Path):
                same = sha256(origin.address) == found
            else:
                same = _public(origin.address) == receipt["address"]
            intact = receipt["format"] == FORMAT and receipt["sha256"] == found
        except OSError, ValueError, KeyError:
            return None
        return receipt if same and intact and pinned in (None, found) else None

    def _bring(self, file: File, origin: _Origin, pinned: str | None) -> Receipt:
        path = self.folder / origin.path
        with atomic(path) as scratch:
            self._transfer(origin, scratch)
            if file.member and origin.kind == "publisher":
                _unpack(scratch, file.member)
            found = sha256(scratch)
            if file.check and found != file.sha256:  # the pinned bytes are known to be readable
                with self.lock:
                    file.check(scratch)
            if pinned not in (None, found):
                raise CatgridError(
                    f"its SHA-256 starts {found[:12]}, not {str(pinned)[:12]}; the override "
                    "check_hashes=false accepts it"
                )
        receipt = {
            "format": FORMAT,
            "name": file.name,
            "address": _public(origin.address),
            "date": datetime.now(UTC).isoformat(timespec="seconds"),
            "sha256": found,
            "bytes": path.stat().st_size,
            "modified": path.stat().st_mtime_ns,
        }
        write_json(self._receipt(origin), receipt)
        if isinstance(origin.address, str):
            self._say(f"{file.name}: {path.stat().st_size / 1e6:.1f} MB from the {origin.kind}.")
        return receipt

    def _transfer(self, origin: _Origin, scratch: Path) -> None:
        if isinstance(origin.address, Path):
            if not (origin.address.is_file() and os.access(origin.address, os.R_OK)):
                raise CatgridError(f"it has no file {origin.address.name} to read")
            stat = origin.address.stat()
            shutil.copyfile(origin.address, scratch)
            os.utime(scratch, ns=(stat.st_atime_ns, stat.st_mtime_ns))  # one time describes both
        elif origin.address:
            from catgrid.downloads.web import Host, host_of

            new = Host(confined=origin.kind == "mirror")
            self.hosts.setdefault(host_of(origin.address), new).save(origin.address, scratch)
        else:
            raise CatgridError("it has no address, so only a mirror can give it")
