import os
from dataclasses import replace

import numpy as np

from catgrid.engine.record import Record
from catgrid.store import records


def test_a_record_comes_back_whole_and_a_damaged_one_is_absent(tmp_path):
    val, test = np.random.default_rng(0).random((2, 4, 3))
    saved = Record("k", "t", "e", "m", "1", 0, metrics={"auc": 0.5}, val=val, test=test)
    records.save(saved, tmp_path)
    loaded = records.find(tmp_path, "k")
    np.testing.assert_array_equal([loaded.val, loaded.test], [val, test])
    assert replace(loaded, val=None, test=None) == replace(saved, val=None, test=None)
    path = records.path_of(tmp_path, "k")
    path.write_bytes(path.read_bytes()[:-20])
    assert records.find(tmp_path, "k") is None


def test_a_records_scores_are_read_without_what_takes_memory(tmp_path):
    config = {"encoding": {"leaky": True, "noise": 1}, "model": {"depth": 3}}
    lean = Record("k", "t", "e", "m", "1", 0, metrics={"auc": 0.5}, left_out=["x"])
    heavy = {"val": np.ones(4), "test": np.ones(4), "history": [0.1] * 99, "config": config}
    records.save(replace(lean, **heavy, provenance={"hardware": "h", "commit": "c"}), tmp_path)
    expected = replace(lean, config={"encoding": {"leaky": True}}, provenance={"hardware": "h"})
    assert records.find(tmp_path, "k", whole=False) == expected


def test_retraining_passes_over_earlier_work_but_not_its_own(tmp_path):
    records.FolderShelf(tmp_path).put("encoders", "k", b"earlier")
    os.utime(tmp_path / "work/encoders/k.pickle", (100, 100))
    assert records.FolderShelf(tmp_path).once("encoders", "k", lambda: b"new") == b"earlier"
    shelf = records.FolderShelf(tmp_path, since=200)
    assert [shelf.once("encoders", "k", lambda v=v: v) for v in (b"new", b"x")] == [b"new"] * 2
