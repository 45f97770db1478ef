"""Polite requests: two at a time to a host, with retries that wait as long as the server asks."""

from pathlib import Path
from threading import Semaphore
from typing import Any, Self
from urllib.parse import urljoin, urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError
from urllib3.util import Retry

from catgrid.core.errors import CatgridError

AT_ONCE = 2
TIMEOUT_S = (10, 30)  # to connect, and between two chunks
AILING_TIMEOUT_S = 5
BACKOFF_S = 1
LONGEST_WAIT_S = 120  # for one file, in all
MAX_BYTES = 500_000_000
TRANSIENT = (408, 425, 429, 500, 502, 503, 504)


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]


class _Retry(Retry):
    def increment(self, method: Any = None, url: Any = None, *args: Any, **given: Any) -> Self:
        """Give up rather than wait long, since asking sooner would defy the server."""
        retry, response = super().increment(method, url, *args, **given), given.get("response")
        if response is not None and (wait := self.get_retry_after(response)):
            if wait * len(retry.history) > LONGEST_WAIT_S:
                raise MaxRetryError(None, url)  # type: ignore[arg-type]
            print(
                f"{url.rpartition('/')[2]}: waiting {wait:.0f} s, as the server asks.", flush=True
            )
        return retry


class Host:
    """Once a file has used up its retries, each further one gets one short try until one works."""

    def __init__(self, confined: bool) -> None:
        self._confined = confined  # no redirect may lead to another host
        self._turn = Semaphore(AT_ONCE)
        self._ailing = False

    def save(self, url: str, path: Path) -> None:
        with self._turn:
            try:
                # urllib3's retries end where the body begins.
                if not (self._get(url, path) or (not self._ailing and self._get(url, path))):
                    raise CatgridError("the download was cut off")
            except requests.RequestException as error:
                self._ailing = True
                raise CatgridError(f"no usable answer from {host_of(url)}") from error
            self._ailing = False

    def _get(self, url: str, path: Path) -> bool:
        """Whether the whole body came."""
        retry = _Retry(
            total=0 if self._ailing else 3,
            connect=1,
            read=1,
            status_forcelist=TRANSIENT,
            backoff_factor=BACKOFF_S,
            raise_on_status=False,
        )
        timeout = AILING_TIMEOUT_S if self._ailing else TIMEOUT_S
        hooks = {"response": [_refuse_leaving] * self._confined}
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=retry))
            with session.get(url, stream=True, timeout=timeout, hooks=hooks) as response:
                if not response.ok:
                    self._ailing |= response.status_code in TRANSIENT
                    raise CatgridError(f"{response.status_code} {response.reason}")
                return _write(response, path)


def _refuse_leaving(response: requests.Response, **_: Any) -> None:
    if response.is_redirect:
        there = host_of(urljoin(response.url, response.headers["Location"]))
        if there != host_of(response.url):
            raise CatgridError(f"the mirror redirects to another host, {there}")


def _write(response: requests.Response, path: Path) -> bool:
    with path.open("wb") as stream:
        try:
            for chunk in response.iter_content(1 << 16):
                stream.write(chunk)
                if stream.tell() > MAX_BYTES:
                    raise CatgridError(f"it is larger than {MAX_BYTES / 1e6:.0f} MB")
        except requests.exceptions.ChunkedEncodingError, requests.ConnectionError:
            return False
    return True
