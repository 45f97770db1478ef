import numpy as np
import pytest
from counties.sources.mirrors import month, read

from catgrid.counties.sources import demo
from catgrid.tables import synthetic


def test_the_demo_is_the_same_for_a_seed_and_differs_between_seeds(tmp_path):
    def files(folder, seed):
        demo.generate(tmp_path / folder, seed)
        return {path.name: path.read_bytes() for path in (tmp_path / folder).iterdir()}

    first = files("a", 0)
    assert first == files("b", 0) != files("c", 1)
    assert all(name.startswith("synthetic_") for name in first)


def test_the_demos_group_effects_can_be_recovered_from_its_prices(tmp_path):
    demo.generate(tmp_path, 3)
    prices = read("demo_sale_price", tmp_path / "synthetic_sale_price.csv")
    middle = prices[prices["time"].between(month(2013, 1), month(2014))]
    mean = np.log(middle["sale_price"]).groupby(middle["fips"].astype(str)).mean()
    truth = demo.counties(3).set_index("fips").loc[mean.index]
    effects = truth[["state_effect", "metro_effect", "county_effect"]].assign(constant=1)
    assert np.linalg.lstsq(effects, mean)[0] == pytest.approx([1, 1, 1, 12], abs=0.05)


def test_synthetic_levels_are_skewed_labelled_and_carry_their_effects():
    data = synthetic.levels(100, 20_000, seed=1)
    by_level = data.rows["y"].groupby(data.features["level"].str[1:].astype(int))
    assert by_level.mean().to_numpy() == pytest.approx(synthetic.effects(100, 1), abs=0.4)
    assert by_level.size().max() > 10 * by_level.size().median()
    assert data.rows["part"].value_counts().to_dict() == {"train": 16_000, "test": 4_000}
    assert data.about.synthetic
    assert data.fingerprint() == synthetic.levels(100, 20_000, seed=1).fingerprint()


def test_a_million_levels_keep_only_those_that_occur():
    level = synthetic.levels(1_000_000, 1_000, seed=0).features["level"]
    assert 900 < len(level.cat.categories) == level.nunique()
