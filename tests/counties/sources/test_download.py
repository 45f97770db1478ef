import hashlib
import os
import time
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import urllib3
from counties.sources.loopback import Answer
from counties.sources.mirrors import CONFIGS, DEMO, read

from catgrid import downloads
from catgrid.core.errors import CatgridError
from catgrid.counties.sources import demo
from catgrid.downloads import File, is_settled, web

NAME = "MPRIME.csv"
GOOD = b"DATE,MPRIME\n2010-01-01,3.25\n2010-02-01,3.25\n"
NEWER = GOOD + b"2010-03-01,3.5\n"
PAGE = b"\n<!DOCTYPE html><html><body>Please sign in</body></html>"
CUT = Answer(200, GOOD, (("Content-Length", len(NEWER)),))
PINNED = hashlib.sha256(GOOD).hexdigest()


@pytest.fixture
def raw(tmp_path):
    return tmp_path / "raw"


@pytest.fixture
def file(publisher, copy):
    publisher.answers[NAME], copy.answers[NAME] = [NEWER], [GOOD]
    urls = (f"{site.url}/{NAME}" for site in (publisher, copy))
    return File(NAME, *urls, PINNED, partial(read, "fred_prime"))


@pytest.fixture
def get(raw):
    """Fetch one file. Returns its receipt, with its content and whether all is settled."""

    def run(file, mirror=None, prefer="publisher", check_hashes=True):
        mirror = mirror and str(mirror)
        receipts = downloads.fetch([file], raw, mirror, prefer, check_hashes)
        receipt = receipts["files"][file.name]
        data = (raw / receipt["path"]).read_bytes() if "path" in receipt else None
        return receipt | {"data": data, "settled": is_settled(receipts, raw, mirror)}

    return run


@pytest.fixture
def waits(monkeypatch):
    found = []
    clock = SimpleNamespace(sleep=found.append, time=time.time)
    monkeypatch.setattr(urllib3.util.retry, "time", clock)
    return found


def mirror_with(folder, data):
    folder.mkdir(exist_ok=True)
    (folder / NAME).write_bytes(data)
    return folder


def test_a_publishers_file_is_not_held_to_the_copys_hash(get, file, copy, capsys):
    found = get(file)
    assert (found["data"], found["address"], found["settled"]) == (NEWER, file.url, True)
    assert found["sha256"] == hashlib.sha256(NEWER).hexdigest()
    assert copy.asked == [] and "MB from the publisher" in capsys.readouterr().out


def test_a_download_is_kept_until_it_is_damaged_or_the_address_changes(get, file, publisher, raw):
    assert get(file) == get(file) and len(publisher.asked) == 1
    (raw / NAME).write_bytes(GOOD[:20])
    assert get(file)["data"] == NEWER
    get(replace(file, url=f"{publisher.url}/moved/{NAME}"))
    assert len(publisher.asked) == 3


def test_experiments_that_prefer_either_origin_share_a_folder(get, file, publisher, copy, raw):
    first = [get(file, prefer=prefer) for prefer in ("copy", "publisher")]
    assert [found["data"] for found in first] == [GOOD, NEWER]
    assert first == [get(file, prefer=prefer) for prefer in ("copy", "publisher")]
    assert (len(publisher.asked), len(copy.asked)) == (1, 1)
    assert [get(file, raw, prefer)["data"] for prefer in ("copy", "publisher")] == [GOOD, NEWER]


def test_a_copy_stands_in_until_the_publisher_is_back(get, file, publisher, copy):
    publisher.answers[NAME] = [403, 403, NEWER]
    first = get(file)
    assert (first["data"], first["settled"]) == (GOOD, False)
    assert first["failed"] == {"publisher": "403 Forbidden"}
    assert get(file) == first and len(copy.asked) == 1
    assert get(file)["data"] == NEWER


def test_a_copy_with_another_hash_gives_way_to_the_publisher(get, file, copy):
    copy.answers[NAME] = [NEWER]
    found = get(file, prefer="copy")
    assert found["origin"] == "publisher" and "check_hashes=false" in found["failed"]["copy"]
    assert get(file, prefer="copy", check_hashes=False)["origin"] == "copy"
    assert get(file, prefer="copy")["origin"] == "publisher"


def test_a_file_with_one_fixed_address_must_have_its_hash_in_a_mirror_too(get, file, tmp_path):
    mirror, fixed = mirror_with(tmp_path / "mirror", NEWER), replace(file, copy=None)
    assert "SHA-256" in get(fixed)["failed"]["publisher"]
    assert "SHA-256" in get(fixed, mirror)["failed"]["mirror"]
    assert get(file, mirror)["data"] == NEWER


@pytest.mark.parametrize("fault", [503, 429, CUT, "stall"])
def test_a_passing_fault_is_retried(get, file, publisher, monkeypatch, fault):
    monkeypatch.setattr(web, "TIMEOUT_S", (5, 0.5))
    publisher.answers[NAME] = [fault, NEWER]
    assert get(file)["data"] == NEWER


@pytest.mark.parametrize(
    ("wait", "refusals", "slept", "origin"),
    [(40, 1, [40], "publisher"), (100, 2, [100], "copy"), (3600, 1, [], "copy")],
)
def test_retry_after_is_waited_for_in_full_or_not_at_all(
    get, file, publisher, waits, wait, refusals, slept, origin
):
    publisher.answers[NAME] = [Answer(429, b"", (("Retry-After", wait),))] * refusals + [NEWER]
    assert get(file)["origin"] == origin
    assert waits == slept and len(publisher.asked) == len(slept) + 1


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        (PAGE, "web page", 1),
        (b"", "empty", 1),
        (b"DATE,DPRIME\n2010-01-01,3.25\n", "layout has changed", 1),
        (GOOD[:-8], "cut off", 1),
        (CUT, "cut off", 2),
        (404, "404", 1),
        (500, "500", 4),
    ],
)
def test_a_bad_answer_gives_its_reason_and_is_never_cached(
    get, file, publisher, raw, answer, cause, requests
):
    publisher.answers[NAME] = [answer]
    found = get(replace(file, copy=None, sha256=None))
    assert cause in found["failed"]["publisher"] and not found["settled"]
    assert list(raw.iterdir()) == [] and len(publisher.asked) == requests


def test_an_oversized_download_is_stopped(get, file, monkeypatch):
    monkeypatch.setattr(web, "MAX_BYTES", 10)
    assert "larger than" in get(file)["failed"]["publisher"]


def many(site, raw):
    files = [File(f"{k}.csv", f"{site.url}/{k}.csv") for k in range(12)]
    return downloads.fetch(files, raw, None, "publisher", True)["files"].values()


def test_a_host_gets_two_requests_at_a_time(publisher, raw):
    publisher.answers["*"], publisher.delay = [GOOD], 0.1
    assert not any(receipt["failed"] for receipt in many(publisher, raw))
    assert publisher.most == 2


@pytest.mark.parametrize(
    ("fault", "tries"), [(503, 4), ("stall", 2), (Answer(503, b"", (("Retry-After", 100),)), 2)]
)
def test_a_host_that_is_down_is_not_retried_for_every_file(
    publisher, raw, monkeypatch, waits, capsys, fault, tries
):
    monkeypatch.setattr(web, "TIMEOUT_S", 0.3)
    monkeypatch.setattr(web, "AILING_TIMEOUT_S", 0.2)
    publisher.answers["*"] = [fault]
    assert all(receipt["failed"] for receipt in many(publisher, raw))
    assert len(publisher.asked) <= 2 * tries + 10
    assert capsys.readouterr().out.count("not from the publisher") == 1


def test_with_a_mirror_nothing_else_is_contacted(get, file, publisher, copy, tmp_path):
    assert f"no file {NAME}" in get(file, tmp_path)["failed"]["mirror"]
    assert publisher.asked == copy.asked == []
    publisher.answers[NAME] = [404, Answer(302, b"", (("Location", file.copy),))]
    assert get(file, publisher.url)["failed"] == {"mirror": "404 Not Found"}
    assert "redirects to another host" in get(file, publisher.url)["failed"]["mirror"]
    assert copy.asked == []
    assert get(file)["data"] == GOOD  # a publisher may redirect


def test_a_mirrors_password_stays_out_of_the_receipts(file, publisher, raw):
    receipts = downloads.fetch(
        [file], raw, publisher.url.replace("//", "//me:secret@"), "copy", True
    )
    assert receipts["files"][NAME]["address"] == file.url and "secret" not in str(receipts)


def test_a_changed_folder_is_copied_again_but_a_bad_file_replaces_nothing(get, file, tmp_path, raw):
    mirror = tmp_path / "my mirror"
    get(file, mirror_with(mirror, GOOD))
    date = get(file, mirror_with(mirror, NEWER))["date"]
    assert "web page" in get(file, mirror_with(mirror, PAGE))["failed"]["mirror"]
    own = get(file, raw)
    assert (own["data"], own["date"]) == (NEWER, date)


@pytest.mark.parametrize("where", ["raw", "mirror"])
def test_a_changed_or_missing_file_unsettles_and_a_touched_one_does_not(file, tmp_path, raw, where):
    mirror, path = str(mirror_with(tmp_path / "mirror", GOOD)), tmp_path / where / NAME
    receipts = downloads.fetch([file], raw, mirror, "publisher", True)
    assert not is_settled(receipts, raw, None)
    os.utime(path, (1, 1))
    assert is_settled(receipts, raw, mirror)
    assert downloads.fetch([file], raw, mirror, "publisher", True) == receipts
    path.write_bytes(GOOD.replace(b"3.25", b"4.25"))
    os.utime(path, (2, 2))
    assert not is_settled(receipts, raw, mirror)
    path.unlink()
    assert not is_settled(receipts, raw, mirror)


def test_names_that_leave_the_folder_or_clash_are_refused(file, raw):
    for files in [replace(file, name="../x")], [file, replace(file, url=file.copy)]:
        with pytest.raises(CatgridError, match=r"plain file name|Two addresses"):
            downloads.fetch(files, raw, None, "publisher", True)


@pytest.mark.parametrize("source", sorted(set(DEMO) - {"demo_states"}))
def test_every_layout_is_refused_when_cut_off(tmp_path, source):
    demo.generate(tmp_path, 0)
    path = tmp_path / CONFIGS[source]["files"][0]["name"]
    data = path.read_bytes()
    path.write_bytes(data[: max(data.find(b"\n", len(data) // 2), 99) + 4])
    with pytest.raises(CatgridError, match="cut off"):
        read(source, path)
