import numpy as np
import pandas as pd
import pytest

from catgrid.tables.prepare import prepare


def categories(random, rows, *sizes):
    return pd.DataFrame(
        {f"c{i}": random.choice([f"v{j}" for j in range(k)], rows) for i, k in enumerate(sizes)}
    )


FEATURES = {
    "numbers": lambda random, n: pd.DataFrame(random.normal(size=(n, 3))),
    "categories": lambda random, n: categories(random, n, 6, 6, 6),
}


@pytest.mark.parametrize("kind", FEATURES)
@pytest.mark.parametrize("classes", [False, True])
def test_copies_share_a_number_whatever_their_identifiers(kind, classes):
    random = np.random.default_rng(0)
    records = FEATURES[kind](random, 150)
    records["y"] = random.integers(0, 2, 150) if classes else random.normal(size=150)
    frame = records.iloc[random.permutation(450) % 150]
    expected = frame.groupby(list(frame), sort=False).ngroup().tolist()
    frame = frame.assign(
        name=[f"n{i}" for i in range(450)],
        serial=random.choice(10**6, 450, replace=False),
        ticket=np.where(np.arange(450) % 50, 7.0 * np.arange(450), np.nan),
        stamp=pd.date_range("2024-01-01", periods=450, freq="977s"),
        loaded=random.normal(size=450),
    )
    dataset = prepare(frame, "y", drop="loaded")
    assert dataset.rows["twin"].dtype == np.int64
    assert dataset.rows["twin"].tolist() == expected
    assert any(f"{449 - max(expected)} rows. Copies" in note for note in dataset.about.notes)


def test_a_few_copies_are_found_but_not_the_zeros_that_repeat_by_chance():
    random = np.random.default_rng(0)
    frame = categories(random, 1000, 3, 3, 3).assign(y=random.normal(size=1000))
    frame.loc[500:, "y"] = 0
    twin = prepare(pd.concat([frame, frame.head(30)]), "y").rows["twin"]
    assert twin.tolist() == [*range(1000), *range(30)]


@pytest.mark.parametrize("rows", [100, 450, 3000])
@pytest.mark.parametrize("target", ["binary", "small", "exact", "nearly exact"])
def test_rows_that_repeat_by_chance_are_no_twins(rows, target):
    random = np.random.default_rng(1)
    frame = categories(random, rows, 3, 4, 5)
    effect = sum(random.normal(size=5)[pd.factorize(cells)[0]] for _, cells in frame.items())
    noise = random.normal(size=rows)
    frame["again"] = frame["c2"].str.upper()
    frame["y"] = {
        "binary": effect + noise > 0,
        "small": np.round(effect + noise),
        "exact": effect,
        "nearly exact": np.round(2 * effect) + (noise > 1.5),
    }[target]
    assert "twin" not in prepare(frame, "y", task="regression" * (target != "binary") or None).rows


def test_test_rows_with_copies_among_the_training_rows_are_counted():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 2)), columns=["x", "y"])
    frame = frame.iloc[[*range(50), 0, 1, 49]].assign(part=["train"] * 40 + ["test"] * 13)
    notes = prepare(frame, "y", split_column="part").about.notes
    assert any(note.startswith("Warning") and "2 test rows" in note for note in notes)


@pytest.mark.parametrize(
    ("file", "target", "share"),
    [
        ("hotel_cancellations.csv", "is_canceled", 0.27),
        ("contraceptive_choice.csv", "Contraceptive_method_used", 0),
    ],
)
def test_real_copies_are_found_and_coarse_answers_are_not(real_data, file, target, share):
    rows = prepare(real_data / "tables" / file, target).rows
    assert round(rows.get("twin", rows["row"]).duplicated().mean(), 2) == share
