import os
import shutil
import sys
from itertools import count
from pathlib import Path

import pytest

from catgrid.core.errors import CatgridError
from catgrid.store import ownership
from catgrid.store.publishing import publishing

OLD = {"report.html": "old", "runs.csv": "1", "model/data/p.zip": "a", "embeddings/t.parquet": "e"}
NEW = {"report.html": "new", "runs.csv": "2", "model/data/p.zip": "b", "figures/f.svg": "f"}


def publish(folder, files):
    with publishing(folder, files["report.html"]) as edition:
        for name, text in files.items():
            (edition.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (edition.folder / name).write_text(text)


def visible(folder):
    return {name: (folder / name).read_text() for name in OLD | NEW if (folder / name).exists()}


def states_on_the_way(folder, copies):
    """Publishes, and copies the folder as a kill before each call to the system would leave it."""
    numbers = count()

    def copy(frame, event, function):
        if event == "c_call" and getattr(function, "__module__", "") == "posix":
            changes = ("replace", "rename", "symlink", "link", "unlink", "rmdir", "mkdir")
            if function.__name__ in changes:
                shutil.copytree(folder, copies / f"{next(numbers):03}", symlinks=True)

    sys.setprofile(copy)
    try:
        publish(folder, NEW)
    finally:
        sys.setprofile(None)
    return sorted(copies.iterdir())


def test_a_kill_at_any_step_leaves_the_old_or_the_new_and_the_next_command_goes_on(tmp_path):
    publish(folder := tmp_path / "out", OLD)
    seen = []
    for killed in states_on_the_way(folder, tmp_path / "killed"):
        seen.append(files := visible(killed))
        assert files in (OLD, NEW) and ownership.manifest(killed)["key"] == files["report.html"]
        ownership.claim(killed)
        publish(killed, OLD)
        assert visible(killed) == OLD and not any(map(Path.is_symlink, killed.rglob("*")))
    assert seen.count(OLD) > 10 and seen.count(NEW) > 10


@pytest.mark.parametrize("links", [True, False])
def test_nothing_stale_stays_and_a_users_own_files_do(tmp_path, monkeypatch, links):
    publish(tmp_path, OLD)
    (tmp_path / "model/notes.txt").write_text("mine")
    if not links:
        monkeypatch.setattr(os, "symlink", lambda *_: (_ for _ in ()).throw(OSError()))
    publish(tmp_path, NEW)
    assert visible(tmp_path) == NEW and (tmp_path / "model/notes.txt").read_text() == "mine"
    assert not (tmp_path / "embeddings").exists() and ownership.is_published(tmp_path, "new")


def test_a_failure_while_writing_changes_nothing(tmp_path):
    publish(tmp_path, OLD)
    with pytest.raises(KeyboardInterrupt), publishing(tmp_path, "new") as edition:
        (edition.folder / "report.html").write_text("half")
        raise KeyboardInterrupt
    assert visible(tmp_path) == OLD and ownership.is_published(tmp_path, "old")


@pytest.mark.parametrize("name", ["runs.csv", "embeddings/t.parquet", "figures/f.svg"])
def test_a_file_that_the_user_put_or_changed_is_never_replaced_or_removed(tmp_path, name):
    publish(tmp_path, OLD)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("9")
    with pytest.raises(CatgridError, match=name):
        publish(tmp_path, NEW)
    assert visible(tmp_path) == OLD | {name: "9"}


def test_an_input_among_the_results_is_refused_under_any_name(tmp_path):
    publish(folder := tmp_path / "out", OLD)
    (tmp_path / "table.csv").symlink_to(folder / "runs.csv")
    with pytest.raises(CatgridError, match="which they are made from"):
        ownership.claim(folder, [tmp_path / "table.csv"])


def test_a_folder_with_the_users_own_files_is_not_written_over(tmp_path):
    (tmp_path / "notes.txt").touch()
    ownership.claim(tmp_path)
    (tmp_path / "figures").mkdir()
    with pytest.raises(CatgridError, match="already has figures"):
        ownership.claim(tmp_path)


def test_a_manifest_cannot_name_a_file_outside_the_results(tmp_path):
    publish(folder := tmp_path / "out", OLD)
    (tmp_path / "keep.txt").write_text("e")
    manifest = folder / ownership.MANIFEST
    manifest.write_text(
        manifest.read_text().replace("embeddings/t.parquet", "model/../../keep.txt")
    )
    publish(folder, NEW)
    assert (tmp_path / "keep.txt").exists()


def test_predictions_go_anywhere_but_over_results_inputs_and_protected_files(tmp_path):
    publish(folder := tmp_path / "out", OLD)
    for name in ("in.csv", "locked.csv", "earlier.csv", "out/mlflow.db"):
        (tmp_path / name).touch()
    (tmp_path / "locked.csv").chmod(0o444)
    (tmp_path / "link.csv").symlink_to(folder / "runs.csv")
    refused = ["out/model/data/p.zip", "out/comparison.csv", "out/records/x.csv", "out/mlflow.db"]
    for name in (*refused, "link.csv", "locked.csv", "in.csv", "out"):
        with pytest.raises(CatgridError, match="--out"):
            ownership.check_writable(tmp_path / name, [tmp_path / "in.csv"])
    for name in ("earlier.csv", "out/scored.csv", "model/new.csv"):
        ownership.check_writable(tmp_path / name, [tmp_path / "in.csv"])
