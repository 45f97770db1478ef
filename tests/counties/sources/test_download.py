import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from sources.mirrors import CONFIGS, DEMO

from catgrid.core.errors import CatgridError
from catgrid.counties.sources import demo, download

GOOD = b"DATE,MPRIME\n2010-01-01,3.25\n2010-02-01,3.25\n"
NEWER = GOOD + b"2010-03-01,3.5\n"
PAGE = b"\n<!DOCTYPE html><html><body>Please sign in</body></html>"
CONFIG = CONFIGS["fred_prime"]


@pytest.fixture
def server(monkeypatch):
    """A loopback server that gives its `answers` in turn, then repeats the last."""
    monkeypatch.setattr(download, "WAITS_S", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            answer = site.answers[min(len(site.asked), len(site.answers)) - 1]
            if answer == "stall":
                finished.wait(10)
            elif isinstance(answer, int):
                self.send_error(answer)
            else:
                self.send_response(200)
                self.send_header("Content-Length", len(NEWER if answer == "cut" else answer))
                self.end_headers()
                self.wfile.write(GOOD if answer == "cut" else answer)

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.asked, site.answers, site.url = [], [GOOD], f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        finished.set()
        site.shutdown()


def fetch(folder, mirror, url=None, sha256=None, **options):
    file = {"name": "MPRIME.csv", "url": url, "sha256": sha256}
    return download.fetch("fred_prime", CONFIG, file, folder, mirror and str(mirror), **options)


def mirror_with(folder, data):
    folder.mkdir(exist_ok=True)
    (folder / "MPRIME.csv").write_bytes(data)
    return folder


def test_a_mirror_over_http_gives_the_file_a_receipt_and_progress(server, tmp_path, capsys):
    receipt = fetch(tmp_path, f"{server.url}/copies/", url=f"{server.url}/publisher")
    assert server.asked == ["/copies/MPRIME.csv"]
    assert (tmp_path / "MPRIME.csv").read_bytes() == GOOD
    assert receipt["address"] == f"{server.url}/copies/MPRIME.csv"
    assert (receipt["sha256"], receipt["bytes"]) == (hashlib.sha256(GOOD).hexdigest(), len(GOOD))
    assert "MPRIME.csv: 0.0 of 0.0 MB" in capsys.readouterr().err


def test_a_download_is_kept_until_it_is_damaged_or_the_address_changes(server, tmp_path):
    server.answers = [GOOD, NEWER]
    first = fetch(tmp_path, None, url=f"{server.url}/a")
    assert fetch(tmp_path, None, url=f"{server.url}/a") == first
    assert len(server.asked) == 1
    (tmp_path / "MPRIME.csv").write_bytes(GOOD[:20])
    assert fetch(tmp_path, None, url=f"{server.url}/a")["bytes"] == len(NEWER)
    fetch(tmp_path, None, url=f"{server.url}/b")
    assert server.asked == ["/a", "/a", "/b"]


@pytest.mark.parametrize("fault", [503, 429, "cut", "stall"])
def test_a_passing_fault_is_retried(server, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(download, "TIMEOUT_S", (5, 0.5))
    server.answers = [fault, NEWER]
    fetch(tmp_path, server.url)
    assert (tmp_path / "MPRIME.csv").read_bytes() == NEWER


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        (PAGE, "web page", 1),
        (b"", "empty", 1),
        (b"DATE,DPRIME\n2010-01-01,3.25\n", "layout has changed", 1),
        (GOOD[:-8], "cut off", 1),
        ("cut", "cut off", 3),
        (404, "404", 1),
        (500, "500", 3),
    ],
)
def test_a_bad_answer_names_the_source_and_is_never_cached(
    server, tmp_path, answer, cause, requests
):
    server.answers = [answer]
    with pytest.raises(CatgridError, match=f"fred_prime.*{cause}.*mirror="):
        fetch(tmp_path, server.url)
    assert list(tmp_path.iterdir()) == []
    assert len(server.asked) == requests


def test_an_oversized_download_is_stopped(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MAX_BYTES", 10)
    with pytest.raises(CatgridError, match="larger than"):
        fetch(tmp_path, server.url)


def test_a_mirrors_password_stays_out_of_the_receipt(server, tmp_path):
    receipt = fetch(tmp_path, server.url.replace("//", "//me:secret@"))
    assert receipt["address"] == f"{server.url}/MPRIME.csv"


def test_a_changed_folder_is_copied_again_but_a_bad_file_replaces_nothing(tmp_path):
    raw, mirror = tmp_path / "raw", tmp_path / "my mirror"
    fetch(raw, mirror_with(mirror, GOOD))
    receipt = fetch(raw, mirror_with(mirror, NEWER))
    with pytest.raises(CatgridError, match="web page"):
        fetch(raw, mirror_with(mirror, PAGE))
    assert (raw / "MPRIME.csv").read_bytes() == NEWER
    assert fetch(raw, raw) == receipt


def test_an_archived_download_folder_is_its_own_mirror(tmp_path):
    assert fetch(mirror_with(tmp_path, GOOD), tmp_path)["bytes"] == len(GOOD)
    assert (tmp_path / "MPRIME.csv").read_bytes() == GOOD


def test_a_wrong_hash_is_refused_unless_checks_are_off(tmp_path):
    raw, mirror = tmp_path / "raw", mirror_with(tmp_path / "mirror", NEWER)
    pinned = hashlib.sha256(GOOD).hexdigest()
    assert fetch(raw, mirror, sha256=pinned, check_hash=False)["bytes"] == len(NEWER)
    with pytest.raises(CatgridError, match="check_hashes=false"):
        fetch(raw, mirror, sha256=pinned)
    with pytest.raises(CatgridError, match="web page"):
        fetch(raw, mirror_with(mirror, PAGE), sha256=pinned, check_hash=False)


def test_a_file_that_the_mirror_lacks_is_not_sought_elsewhere(server, tmp_path):
    with pytest.raises(CatgridError, match=r"fred_prime.*has no file MPRIME\.csv"):
        fetch(tmp_path / "raw", tmp_path, url=server.url)
    assert server.asked == []


@pytest.mark.parametrize("source", DEMO)
def test_every_layout_is_refused_when_cut_off(tmp_path, source):
    demo.generate(tmp_path, 0)
    file = CONFIGS[source]["files"][0]
    data = (tmp_path / file["name"]).read_bytes()
    (tmp_path / file["name"]).write_bytes(data[: max(data.find(b"\n", len(data) // 2), 99) + 4])
    with pytest.raises(CatgridError, match=f"{source}.*cut off"):
        download.fetch(source, CONFIGS[source], file, tmp_path / "raw", str(tmp_path))


def test_copying_a_pinned_file_imports_neither_pandas_nor_requests(tmp_path):
    mirror_with(tmp_path, GOOD)
    file = {"name": "MPRIME.csv", "sha256": hashlib.sha256(GOOD).hexdigest()}
    code = (
        "import pathlib, sys; from catgrid.counties.sources.download import fetch;"
        f"fetch('s', {{}}, {file}, pathlib.Path('raw'), '.');"
        "assert not {'pandas', 'requests'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (tmp_path / "raw" / "MPRIME.csv").exists()
