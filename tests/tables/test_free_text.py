"""The role of free text, on synthetic tables."""

import uuid

import numpy as np
import pandas as pd
import pytest

from catgrid.core.errors import CatgridError
from catgrid.tables.apply import features
from catgrid.tables.prepare import prepare

ROWS = 200
RNG = np.random.default_rng(0)
WORDS = np.array([a + b for a in ("dry", "oak", "red", "rosé", "old") for b in "aeiou"])
TABLE = pd.DataFrame({"size": RNG.normal(size=ROWS), "y": RNG.normal(size=ROWS)})


def phrases(words):
    return [" ".join(RNG.choice(WORDS, words)) for _ in range(ROWS)]


def role(cells, **flags):
    data = prepare(TABLE.assign(x=cells), "y", **flags)
    found = {entry["name"]: entry["role"] for entry in data.about.schema["columns"]}.get("x")
    assert data.about.text == ["x"] * (found == "text")
    return found


@pytest.mark.parametrize(
    "cells",
    [
        phrases(4),
        [f"{name}, {2000 + i}" for i, name in enumerate(phrases(2))],
        [text.replace(" ", ",\n") for text in phrases(5)],
        phrases(20)[:140] + ["No comment"] * 60,
        phrases(5)[:40] + [None] * 160,
        ["".join(RNG.choice(list("東京大阪の赤い酒"), 9)) for _ in range(ROWS)],
    ],
    ids=["names", "vintages", "lines", "some repeat", "mostly empty", "no spaces"],
)
def test_words_that_differ_are_free_text(cells):
    assert role(cells) == "text"


@pytest.mark.parametrize(
    "spell",
    [
        lambda i: str(uuid.UUID(bytes=RNG.bytes(16))),
        lambda i: RNG.bytes(32).hex(" ", 4),
        lambda i: f"ORD-{i:05}",
        lambda i: f"Row {i}",
        lambda i: f"Sales order {RNG.bytes(4).hex()}{i}",
        lambda i: f"{WORDS[i % 25]}.{WORDS[i // 25]}@example.org",
    ],
)
def test_identifiers_are_still_left_out(spell):
    assert role([spell(i) for i in range(ROWS)]) is None


def test_phrases_that_repeat_are_a_category():
    assert role(phrases(3)[:50] * 4) == "category"


def test_flags_override_the_inference():
    assert role([f"AB{i}" for i in range(ROWS)], text="x") == "text"
    assert role(phrases(4), categorical="x") == "category"
    with pytest.raises(CatgridError, match="in both --categorical and --text"):
        role(phrases(4), categorical="x", text="x")


def test_new_text_is_read_without_complaint_and_none_is_stored(save):
    schema = prepare(TABLE.assign(x=["a b", "c d"] * 100), "y", text="x").about.schema
    assert schema["columns"][-1] == {"name": "x", "role": "text"}
    new = TABLE.assign(x=[*phrases(3)[1:], None])
    for source in (new, save(new)):
        found = features(source, schema)
        assert found["x"].tolist()[:-1] == new["x"].tolist()[:-1] and pd.isna(found["x"].iloc[-1])
        assert not found.attrs["notes"]


@pytest.mark.parametrize("cell", ["1984", "", None, "red oak"])
def test_a_single_row_of_text_stays_text(cell):
    schema = prepare(TABLE.assign(x=phrases(4)), "y").about.schema
    found = features(pd.DataFrame({"size": [1.0], "x": [cell]}), schema)["x"]
    assert list(found.cat.categories) == [cell] * bool(cell)
