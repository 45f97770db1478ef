import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from report import made_up

from catgrid.report.render import render

ONE_CELL = {("one_hot", "mlp"): (0.1, 1)}
KINDS = ["grid", "trees", "cardinality", "tables", "ablation"]


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def everything(folder):
    coverage = pd.DataFrame({"source": ["bea"], "rows": [10], "matched": [0.9]})
    task = made_up.full_task(synthetic=True)
    return made_up.results(folder, task, shapes=made_up.shapes(), coverage=coverage)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    results = everything(tmp_path_factory.mktemp("report"))
    assert render(results).startswith("Synthetic data")
    return results.folder


def test_the_comparison_holds_the_means_of_the_runs_and_one_selected_cell(folder):
    runs, cells = pd.read_csv(folder / "runs.csv"), pd.read_csv(folder / "comparison.csv")
    measures = ["rmspe", "val_rmspe", "bias", "encode_s", "fit_s", "peak_mb", "size_bytes"]
    means = runs.groupby(["encoding", "model"], sort=False)[measures].mean()
    assert cells[measures].to_numpy() == pytest.approx(means.to_numpy())
    assert cells.query("selected")[["encoding", "model"]].values.tolist() == [["embedding", "mlp"]]
    assert runs.groupby(["fold", "seed"])["selected"].sum().tolist() == [1] * 6


def test_the_heat_map_shows_the_errors_of_the_comparison(folder):
    cells = pd.read_csv(folder / "comparison.csv").query("encoding == 'one_hot'")
    shown = pd.read_csv(folder / "tables/level_error.csv")
    assert shown["one_hot"].tolist() == pytest.approx(cells["rmspe"].tolist())
    assert f"{cells['rmspe'].iloc[0]:.2%}" in (folder / "figures/level_error.svg").read_text()


def test_synthetic_data_is_labelled_in_every_file(folder):
    files = contents(folder)
    assert {"outlook.csv", "coverage.csv", "embeddings/level_state.csv"} < files.keys()
    assert [name for name in files if b"synthetic" not in files[name].lower()] == [".report.json"]


def test_the_same_results_give_the_same_bytes(folder, tmp_path):
    render(everything(tmp_path))
    assert contents(tmp_path) == contents(folder)


def test_a_new_render_removes_its_own_stale_files_and_no_others(tmp_path):
    render(everything(tmp_path))
    kept = ["figures/mine.svg", "embeddings/level.parquet"]
    for name in kept:
        (tmp_path / name).write_text("mine")
    render(made_up.results(tmp_path, made_up.task(grid=ONE_CELL)))
    left = contents(tmp_path)
    assert [name for name in left if "level_" in name or "outlook" in name] == []
    assert [left[name] for name in kept] == [b"mine", b"mine"]


@pytest.mark.parametrize("kind", KINDS)
def test_when_every_run_failed_it_says_why_and_where_the_log_is(tmp_path, kind):
    task = made_up.failed(made_up.task(), lambda record: True)
    assert "42 of 42 runs failed" in render(made_up.results(tmp_path, task, kind=kind))
    for name in ("comparison.md", "report.html", "runs.csv"):
        text = (tmp_path / name).read_text()
        assert "out of memory" in text and "logs/cell.log" in text
    assert pd.read_parquet(tmp_path / "predictions.parquet").empty
    assert not pd.read_csv(tmp_path / "comparison.csv")["selected"].any()


def test_with_no_task_at_all_it_says_so(tmp_path):
    results = made_up.results(tmp_path, kind="tables")
    results.tasks.clear()
    assert "No task’s data could be prepared" in render(results)


def test_a_warning_about_the_data_stands_beside_the_answer_and_other_notes_below(tmp_path):
    task = made_up.task(grid=ONE_CELL)
    task.data.about.notes.extend(["Read 300 rows.", "Warning: size looks like a leak."])
    render(made_up.results(tmp_path, task))
    answer, rest = (tmp_path / "comparison.md").read_text().split("## Evidence")
    assert "like a leak" in answer and "Read 300 rows." in rest


def test_a_skipped_cell_is_named_in_the_grid_and_is_no_failure(tmp_path):
    task = made_up.failed(made_up.task(), lambda r: r.cell == ("one_hot", "cart"), "skipped")
    assert "failed" not in render(made_up.results(tmp_path, task))
    assert "| cart | skipped |" in (tmp_path / "comparison.md").read_text()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "task",
    [
        made_up.task(data=made_up.counties(), grid=ONE_CELL, folds=1, seeds=[0]),
        made_up.task(data=made_up.table(10, levels=()), grid=ONE_CELL, folds=2),
        made_up.task(data=made_up.table(classes="abc"), grid=ONE_CELL),
        made_up.task(grid={("one_hot", "mlp"): (0, 0), ("none", "cart"): (0, 0)}),
    ],
    ids=["one run", "ten rows and no category", "three classes", "no error and no cost"],
)
def test_the_smallest_experiments_get_an_answer_with_no_undefined_number(tmp_path, task, kind):
    assert render(made_up.results(tmp_path, task, kind=kind))
    assert not re.search(r"\b(nan|inf|None(?! of))\b", (tmp_path / "comparison.md").read_text())


def test_awkward_names_stay_text_in_figures_tables_and_paths(tmp_path):
    render(made_up.results(tmp_path / "out", made_up.awkward_task()))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    exports = sorted((tmp_path / "out/embeddings").iterdir())
    assert len(exports) == 2
    assert pd.read_csv(exports[0])["level"][:4].tolist() == ["<script>", "a|b", "50%_x", "'=1+1"]
    figure = next((tmp_path / "out/figures").glob("*embedding*"))
    assert set(made_up.AWKWARD[:-1]) <= set(ElementTree.parse(figure).getroot().itertext())
    for name in ("report.html", "comparison.md"):
        assert "<script" not in (tmp_path / "out" / name).read_text()
