"""Coded columns, threads and processes change how trees are grown, never which."""

import os
import pickle
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from catgrid import TreeClassifier, TreeRegressor
from catgrid.core.errors import CatgridError, Unsupported
from catgrid.design import Coded, Design
from catgrid.trees import binning, layout, workspace
from catgrid.trees import ensemble as growing
from catgrid.trees import model as fitted
from catgrid.trees.estimators import warm_up

every_shape = pytest.mark.parametrize("shape", workspace.SHAPES)
every_ensemble = pytest.mark.parametrize("ensemble", ["single", "forest", "boosted"])


def mixed(seed, rows=3200):
    rng, table = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(401, 20))
    table[::50, 3] = np.nan
    numeric = rng.normal(size=(rows, 5)).astype(np.float32)
    few, many, embedded = (rng.integers(n + 1, size=rows, dtype=np.int32) for n in (5, 60, 400))
    y = numeric[:, 0] + 2 * (few == 2) + 4 * (many % 20 == 1) + table[embedded, 0]
    numeric[rng.random(numeric.shape) < 0.1] = np.nan
    coded = (
        Coded("few", few, 5),
        Coded("embedded", embedded, 400, "table", table.astype(np.float32)),
        Coded("many", many, 60),
    )
    return Design(numeric, tuple("abcde"), coded), y + rng.normal(size=rows), rng.random(rows) + 1


@pytest.fixture(autouse=True)
def list_the_levels_of_the_larger_one_hot_column(monkeypatch):
    monkeypatch.setattr(binning, "DENSE_LEVELS", 32)


@pytest.fixture(autouse=True)
def share_even_a_small_table_among_threads(monkeypatch):
    monkeypatch.setattr(layout, "THREAD_CELLS", 1)
    monkeypatch.setattr(binning, "THREADED_ROWS", 1)


@every_shape
@every_ensemble
@pytest.mark.parametrize("classes", [0, 3])
def test_codes_give_the_trees_of_the_expanded_matrix(shape, ensemble, classes):
    (design, y, weight), new = mixed(1), mixed(2)[0]
    kind, y = (TreeClassifier, np.digitize(y, [0, 2])) if classes else (TreeRegressor, y)
    coded, expanded = (kind(shape, ensemble, n_trees=3, depth=8, min_leaf=3) for _ in range(2))
    coded.fit(design, y, weight)
    expanded.fit(design.matrix(), y, weight)
    assert coded.predict(new) == pytest.approx(expanded.predict(new.matrix()))
    assert coded.feature_importances_ == pytest.approx(expanded.feature_importances_)


@every_shape
@every_ensemble
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_results_do_not_depend_on_the_thread_count(shape, ensemble, classes):
    design, y, weight = mixed(1)
    kind, y = (
        (TreeClassifier, np.digitize(y, [0, 2][: classes - 1])) if classes else (TreeRegressor, y)
    )
    one, three = (
        kind(shape, ensemble, n_trees=2, depth=5, subsample=0.9, n_jobs=n).fit(design, y, weight)
        for n in (1, 3)
    )
    for name in ("splits", "children", "values"):
        assert np.array_equal(getattr(one.trees_, name), getattr(three.trees_, name))
    assert np.array_equal(one.predict(design), three.predict(design))


@every_shape
@pytest.mark.parametrize(("classes", "absolute"), [(0, False), (0, True), (2, False), (9, False)])
def test_threads_that_divide_the_rows_change_no_tree(shape, classes, absolute, monkeypatch):
    design, y, weight = mixed(1)
    y = np.digitize(y, range(classes - 1)) if classes else y

    def grown(threads):
        kind = TreeClassifier if classes else TreeRegressor
        model = kind(shape, n_trees=3, depth=7, colsample=0.7, sketch=2, n_jobs=threads)
        trees = model.grow(*model.prepare(design, y, weight, None), absolute=absolute).trees_
        return pickle.dumps(trees)

    whole, divide, parts = grown(1), layout.divide_work, []
    for name, rows in {"TALL_ROWS": 1000, "SHARD": 700, "THREAD_ROWS": 100}.items():
        monkeypatch.setattr(layout, name, rows)
    monkeypatch.setattr(layout, "divide_work", lambda *a: parts.append(divide(*a)) or parts[-1])
    assert grown(1) == grown(2) == grown(3) == whole
    assert [count for _, count in parts] == [1, 2, 3]


@every_shape
@pytest.mark.parametrize("classes", [2, 5])
def test_threads_and_leaves_in_registers_change_no_prediction(shape, classes, monkeypatch):
    (design, y, _), new = mixed(1), mixed(2, rows=1001)[0]
    model = TreeClassifier(shape, n_trees=5).fit(design, np.digitize(y, range(classes - 1)))
    assert len(model.trees_.small_tables())
    with monkeypatch.context() as patch:
        patch.setattr(fitted, "SMALL_TABLE", 0)
        plain = model.predict_proba_at(new, [5, 2, 5])
    monkeypatch.setattr(fitted, "THREAD_WORK", 1)
    assert np.array_equal(model.set_params(n_jobs=3).predict_proba_at(new, [5, 2, 5]), plain)
    assert np.array_equal(plain[0], plain[2])


@every_shape
def test_a_sketch_of_many_classes_loses_little_and_does_not_depend_on_threads(shape):
    (design, y, weight), (new, new_y, _) = mixed(1), mixed(2)
    y, new_y = np.digitize([y, new_y], np.arange(-3, 6))
    exact, one, two = (
        TreeClassifier(shape, n_trees=40, depth=4, sketch=sketch, n_jobs=n)
        .fit(design, y, weight)
        .predict_proba(new)
        for sketch, n in ((None, 1), (2, 1), (2, 2))
    )
    assert np.array_equal(one, two) and not np.array_equal(one, exact)
    assert log_loss(new_y, one) < 1.05 * log_loss(new_y, exact)


@every_ensemble
def test_a_deep_oblivious_tree_stores_only_its_leaves_and_predicts_the_same(ensemble, monkeypatch):
    (design, y, _), new = mixed(1, rows=200), mixed(2)[0]
    design.numeric[np.isnan(design.numeric)] = 0  # so that the side of missing values is guessed
    sparse = TreeRegressor("oblivious", ensemble, n_trees=3, depth=14).fit(design, y)
    monkeypatch.setattr(growing, "WHOLE_TABLE", 2**14)
    whole = TreeRegressor("oblivious", ensemble, n_trees=3, depth=14).fit(design, y)
    assert np.array_equal(sparse.predict(new), whole.predict(new))
    assert len(sparse.trees_.values) < len(whole.trees_.values) / 10


@every_shape
def test_running_out_of_kept_histograms_changes_nothing(shape, monkeypatch):
    design, y, weight = mixed(1)
    model = TreeRegressor(shape, n_trees=3, depth=10, colsample=0.5)
    subtracted = model.fit(design, y, weight).predict(design)
    monkeypatch.setattr(layout, "KEPT_BYTES", 0)
    assert np.array_equal(model.fit(design, y, weight).predict(design), subtracted)


@every_shape
@every_ensemble
@pytest.mark.parametrize("max_bins", [20, 255])
def test_summing_only_the_sampled_columns_changes_nothing(shape, ensemble, max_bins, monkeypatch):
    design, y, weight = mixed(1)
    design, y = design.looked_up(), np.digitize(y, [0, 2])
    design = replace(design, numeric=np.tile(design.numeric, 4), names=design.names * 4)
    model = TreeClassifier(shape, ensemble, n_trees=2, depth=7, colsample=0.3, max_bins=max_bins)
    sampled = pickle.dumps(model.fit(design, y, weight).trees_)
    monkeypatch.setattr(layout, "SPARSE_SAMPLE", 0)
    assert pickle.dumps(model.fit(design, y, weight).trees_) == sampled


@every_shape
def test_a_million_levels_are_never_expanded(shape):
    codes = np.random.default_rng(0).integers(1, 1_000_001, size=50_000, dtype=np.int32)
    codes[:500] = 777_777
    design = Design(np.empty((len(codes), 0), np.float32), (), (Coded("id", codes, 1_000_000),))
    y = (codes == 777_777).astype(float)
    warm_up()
    tracemalloc.start()
    model = TreeRegressor(shape, "single").fit(design, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    assert model.rules().startswith("if id is level 777777: 1\n")
    assert model.feature_importances_[777_776] == 1


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"kind": "native"}, Unsupported, "encode 'few'"),
        ({"n_levels": 4}, CatgridError, "from 0 to 4"),
        ({"n_levels": 6}, CatgridError, r"'one_hot', 6\) where the model was fitted on"),
        ({"table": np.ones((3, 2))}, CatgridError, "has 3 rows. It needs 6"),
    ],
)
def test_a_design_that_does_not_fit_is_refused(change, error, message):
    design, y, _ = mixed(1, rows=100)
    model = TreeRegressor(n_trees=1).fit(design, y)
    with pytest.raises(error, match=message):
        model.predict(
            replace(design, coded=(replace(design.coded[0], **change), *design.coded[1:]))
        )


JOB = """
import os, numpy as np
from catgrid.trees.estimators import TreeRegressor, warm_up
warm_up()
X = np.random.default_rng(0).random((5000, 4))
score = lambda: TreeRegressor(n_trees=20, n_jobs=2).fit(X, X[:, 0]).score(X, X[:, 0])
before = score()
if os.fork() == 0:
    os._exit(score() != before)
assert os.wait()[1] == 0 and before > 0.9
from catgrid.trees.grower import grow
print(sum(grow.dispatcher.stats.cache_misses.values()))
"""


@pytest.mark.slow
def test_jobs_that_start_together_compile_once_and_can_fork(tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    jobs = [subprocess.Popen([sys.executable, "-c", JOB], env=environment, **pipes) for _ in "abc"]
    outputs = [job.communicate() for job in jobs]
    compiled = sorted((out.strip(), "is compiling" in error) for out, error in outputs)
    assert compiled == [("0", False), ("0", False), ("1", True)]


@pytest.mark.slow
def test_a_processor_without_wide_vectors_grows_the_same_trees(tmp_path):
    design, y, weight = mixed(1)
    (tmp_path / "data").write_bytes(pickle.dumps((design, y > 1, weight)))
    job = (
        "import pickle, sys, catgrid; data = pickle.load(open('data', 'rb'));"
        "pickle.dump(catgrid.TreeClassifier('cart', n_trees=5).fit(*data).predict_proba(data[0]),"
        "sys.stdout.buffer)"
    )
    plain = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", job], env=plain, cwd=tmp_path)
    native = TreeClassifier("cart", n_trees=5).fit(design, y > 1, weight).predict_proba(design)
    assert pickle.loads(output) == pytest.approx(native, abs=1e-5)
