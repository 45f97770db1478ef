"""The engine with real workers, on a shelf in memory."""

import multiprocessing
import os
import signal
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import config, dataset, run_cell, sales, task_of

from catgrid.engine import tuning
from catgrid.engine.conclusion import conclude
from catgrid.engine.grid import Grid, Run
from catgrid.engine.record import BLEND
from catgrid.engine.shelf import Shelf
from catgrid.engine.training import Trainer, Watcher, train
from catgrid.engine.workers import Crashed, workers
from catgrid.saved.predictor import Predictor
from catgrid.tables.prepare import prepare

POOLED, INNER = "task.table.validation=folds", "task.table.validation=inner"
TABLE = sales()
DATA = dataset(TABLE.drop(columns="price"), TABLE["price"])


@pytest.fixture(scope="module")
def team():
    with workers(1, 1) as started:
        yield started


def concluded(team, data, *overrides):
    settings = config("encodings=[one_hot] models=[cart] explain=false", POOLED, *overrides)
    trainer = Trainer(task_of(settings, data), Grid.of(settings), Shelf())
    train(trainer, team, Watcher())
    return conclude(trainer, settings, team)


def r2(found):
    return np.mean([r.metrics["r2"] for r in found.records if r.cell == found.selected])


def test_a_worker_is_not_forked_and_predicts_what_this_process_does(team, monkeypatch):
    monkeypatch.setattr(os, "fork", None)
    monkeypatch.setattr(multiprocessing, "get_all_start_methods", lambda: ["spawn"])
    team[0].call("os:getpid", None)
    record = concluded(team, DATA, "folds=2", INNER)[0].records[1]
    here = run_cell(config("folds=2"), DATA, "one_hot", "cart")
    np.testing.assert_array_equal(record.test, here["test"])
    assert record.config["model"]["min_leaf"] == 10 and record.metrics["peak_mb"] > 50


@pytest.mark.parametrize("name", ["target_stat", "target_cv", "target_holdout", "one_hot"])
@pytest.mark.parametrize("validation", [POOLED, INNER])
def test_sharing_an_encoding_changes_no_result(team, name, validation):
    grid = f"encodings=[{name}] folds=2 {validation}"
    alone, shared = (
        concluded(team, DATA, grid, s)[0] for s in ("", f"+encoding.{name}.shared=true")
    )
    for one, other in zip(alone.records, shared.records, strict=True):
        np.testing.assert_array_equal(one.test, other.test)
        assert one.metrics.get("train_rmse") == other.metrics.get("train_rmse")


@pytest.mark.parametrize("grouped", [False, True])
def test_copies_of_noise_earn_nothing(team, grouped):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(150, 5)), columns=[*"abcdy"])
    table = pd.concat([noise] * 3, ignore_index=True).sample(frac=1, random_state=0)
    table["order_id"] = np.arange(450) + 1000
    data = prepare(table, "y", group="order_id" if grouped else None)
    assert r2(concluded(team, data, "models=[cart_forest] model.cart_forest.min_leaf=1")[0]) < 0.1


def test_rows_that_repeat_by_chance_keep_their_score(team):
    levels = np.random.default_rng(0).integers(3, size=(600, 3))
    table = pd.DataFrame(levels, columns=[*"abc"]).map("xyz".__getitem__)
    data = prepare(table.assign(y=levels @ [1, 30, 17] * levels[:, 0]), "y", "regression")
    assert r2(concluded(team, data, "model.cart.min_leaf=1")[0]) > 0.95


def test_the_saved_model_never_saw_a_given_test_part(team):
    table = sales().assign(part=np.where(np.arange(400) % 4, "train", "test"))
    tested = table[table["part"] == "test"]
    found, fits = concluded(team, prepare(table, "price", split_column="part"))
    scored = Predictor.from_bytes(fits.predictor).predict(tested)["prediction"]
    np.testing.assert_allclose(scored, found.records[0].test)
    table.loc[tested.index, "price"] *= 3
    assert (
        concluded(team, prepare(table, "price", split_column="part"))[1].predictor == fits.predictor
    )


@pytest.mark.parametrize("group", [None, "shop"])
def test_a_table_with_dates_is_also_tested_on_its_latest_rows(team, group):
    rng = np.random.default_rng(0)
    table = sales(600).assign(day=pd.date_range("2020-01-01", periods=600))
    table["price"] = np.arange(600) + rng.normal(0, 5, 600)
    found, _ = concluded(team, prepare(table.sample(frac=1, random_state=0), "price", group=group))
    (later,) = found.later
    y = found.data.rows["y"].to_numpy()[later.rows]
    assert later.column == "day" and y.min() > 450 and r2(found) > 0.9
    assert np.mean(y - later.predicted) > 40
    assert not concluded(team, prepare(table, "price", time="day"))[0].later


@pytest.mark.parametrize("names", [("x3", "x4"), ("z", "x99")])
def test_importance_covers_every_column_of_a_wide_table(team, names):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 503)), columns=[*(f"x{k}" for k in range(502)), "z"])
    data = dataset(frame, frame[names[0]] + frame[names[1]])
    ranked = concluded(team, data, "explain=true folds=2")[0].importance
    assert set(ranked["name"]) == set(frame)
    assert set(ranked.nlargest(2, "increase")["name"]) == set(names)


def test_a_crash_fails_one_step_and_the_worker_starts_again():
    with workers(1, 1) as (worker,):
        with pytest.raises(Crashed, match="lack of memory"):
            worker.call("signal:raise_signal", None, signal.SIGKILL)
        with pytest.raises(Crashed, match="ValueError"):
            worker.call("math:sqrt", None, -1)
        assert worker.call("math:sqrt", None, 4) == 2


def test_a_search_goes_on_after_a_trial_fails_and_resumes_from_the_shelf(team):
    settings = config("encodings=[one_hot] models=[cart] tune=6 folds=2")
    settings.model["cart"]["search"] = {"min_leaf": {"choices": [-1, 2, 50]}}
    trainer = Trainer(task_of(settings, DATA), Grid.of(settings), Shelf())
    run = Run("one_hot", "cart", 0, 0, tuned=True)
    record = trainer.train(run, team[0])
    failed = [trial for trial in record.trials if "error" not in trial]
    assert (
        record.status == "ok"
        and len(record.trials) == 7
        and record.config["model"]["min_leaf"] == 2
    )
    assert failed and all("min_leaf is -1" in trial["reason"] for trial in failed)
    longer = replace(trainer, grid=replace(trainer.grid, tune=8))
    resumed, whole = (
        t.train(run, team[0]).trials for t in (longer, replace(longer, shelf=Shelf()))
    )
    assert resumed == whole and resumed[:7] == record.trials


def test_a_suggestion_depends_only_on_the_errors_before_it():
    spaces = {"x": {"low": 0.1, "high": 9.0, "log": True}, "h": {"choices": [[1], [2, 3]]}}
    errors = []
    for _ in range(8):
        last = tuning.suggest(spaces, 0, errors)
        errors.append(abs(last["x"] - 2))
    assert tuning.suggest(spaces, 1, errors[:-1]) != last
    assert tuning.suggest(spaces, 0, errors[:-1]) == last


RACE = "encodings=[one_hot,target_stat,none] models=[cart,oblivious_boosted] race=[3,2]"


def test_a_race_drops_hopeless_cells_and_shows_their_scores_so_far(team):
    found, _ = concluded(team, DATA, RACE)
    folds = Counter(record.cell for record in found.records)
    assert folds["none", "cart"] == 1 and ("none", "cart") in found.dropped
    assert (
        1
        <= sum(n == 5 for (_, model), n in folds.items() if model in ("cart", "oblivious_boosted"))
        <= 2
    )
    assert ("none", "cart") not in concluded(team, DATA, RACE, "cells=[[none,cart]]")[0].dropped
    whole, _ = concluded(team, DATA, RACE, "race=[]")
    assert not whole.dropped and r2(found) > r2(whole) - 0.005


def test_the_blend_is_saved_when_it_is_better_and_predicts_as_well_as_it_says(team):
    grid = "encodings=[one_hot] models=[cart_boosted,mlp]"
    found, fits = concluded(team, prepare(sales(300), "price"), grid)
    assert found.selected == BLEND and sum(found.members.values()) == pytest.approx(1)
    new = sales(3000, seed=1)
    true = np.std(Predictor.from_bytes(fits.predictor).predict(new)["prediction"] - new["price"])
    stated = np.mean([r.metrics["rmse"] for r in found.records if r.cell == BLEND])
    assert 0.75 * stated < true < 1.05 * stated


def test_with_time_later_targets_change_nothing_about_earlier_periods(team):
    def periods(table):
        found, _ = concluded(team, prepare(table, "price", time="day"), RACE)
        return {(r.cell, r.fold): r.test for r in found.records}, found

    table = sales(600).assign(day=np.arange(600))
    (true, found), (false, _) = (
        periods(t) for t in (table, table.assign(price=table["price"].mask(table["day"] > 485, 0)))
    )
    earlier = [key for key in true if key[1] in "1234"]
    assert (
        found.dropped and any(cell == BLEND for cell, _ in earlier) and true.keys() == false.keys()
    )
    for key in earlier:
        np.testing.assert_array_equal(true[key], false[key])
