import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from support import KEYS, ROOT, command, contents, predictions, sales, tracked, trained

import catgrid
from catgrid.core.errors import CatgridError
from catgrid.encodings.saved import SavedEmbedding
from catgrid.workflow import jobs
from catgrid.workflow.planning import make_plan
from catgrid.workflow.request import Request


def test_it_prints_what_it_inferred_and_writes_the_answer(finished):
    folder, printed = finished
    for words in (
        "Task: regression",
        "'shop'",
        "Split: 2 folds",
        "report.html",
        "catgrid ui out\n",
    ):
        assert words in printed
    runs, cells = (pd.read_csv(folder / "out" / name) for name in ("runs.csv", "comparison.csv"))
    assert (runs["status"] == "ok").all() and cells["selected"].sum() == 1
    assert cells.loc[cells["selected"], "rmse"].item() < 8
    assert sorted(path.name for path in folder.iterdir()) == ["out", "sales.csv"]
    logged = [tuple(run.data.params[key] for key in KEYS) for run in tracked(folder / "out")]
    assert sorted(logged) == sorted(runs[KEYS].astype(str).itertuples(index=False, name=None))
    summaries = tracked(folder / "out", summaries=True)
    (best,) = (run for run in summaries if run.data.tags["selected"] == "true")
    figures = cells[cells["selected"]].select_dtypes("number").iloc[0].dropna()
    assert best.data.metrics == pytest.approx(figures.to_dict()) and len(summaries) == len(cells)
    assert len(best.outputs.model_outputs) == 1


def test_predict_and_mlflow_score_a_new_file_alike(finished, tmp_path):
    import mlflow.pyfunc

    new = sales(30, seed=1).assign(extra=1).iloc[:, ::-1]
    new.loc[0, "shop"], new.loc[1, "size"] = "a new shop", np.nan
    new.drop(columns="price").to_csv(tmp_path / "new.csv", index=False, sep=";")
    out = finished[0] / "out"
    command("catgrid", "predict", out, "new.csv", "--out", "scored.csv", cwd=tmp_path)
    scored = pd.read_csv(tmp_path / "scored.csv")["prediction"]
    assert np.isfinite(scored).all() and (scored - new["price"])[2:].abs().max() < 20
    loaded = mlflow.pyfunc.load_model(str(out / "model"))
    np.testing.assert_allclose(loaded.predict(new)["prediction"], scored, rtol=1e-12)
    refused = command(
        "catgrid", "predict", out, "new.csv", "--out", "new.csv", cwd=tmp_path, check=False
    )
    assert refused.returncode and "would replace" in refused.stdout


def test_another_folder_core_count_and_hash_seed_give_the_same_bits(
    finished, fresh, small, untracked
):
    command(*small, "--cores", "1", cwd=fresh, env={"PYTHONHASHSEED": "7"})
    pd.testing.assert_frame_equal(
        predictions(fresh / "out"), predictions(finished[0] / "out"), check_exact=True
    )


def test_only_new_and_changed_runs_are_trained(copied, small):
    assert len(trained(copied / "out")) == 8
    before = predictions(copied / "out")
    command(*small, "model.cart.min_leaf=3", cwd=copied)
    assert trained(copied / "out") == [("embedding", "cart")] * 2 + [("one_hot", "cart")] * 2
    assert not predictions(copied / "out").equals(before)
    (copied / "out/mlflow.db").unlink()
    command(*small, cwd=copied)
    assert not trained(copied / "out")
    pd.testing.assert_frame_equal(predictions(copied / "out"), before)
    old = [
        r.data.params["model"]
        for r in tracked(copied / "out")
        if r.data.tags["superseded"] == "true"
    ]
    assert old == ["cart"] * 4


def test_choose_saves_another_row_and_keeps_the_scores(copied):
    out, new = copied / "out", sales(50, seed=1)
    before, usual = pd.read_csv(out / "comparison.csv"), catgrid.load(out).predict(new)
    assert len(trained(out)) == 8
    refused = command("catgrid", "choose", out, "one_hot", "kart", check=False)
    assert refused.returncode and "'one_hot cart'" in refused.stdout
    command("catgrid", "choose", out, "one_hot", "cart")
    after = pd.read_csv(out / "comparison.csv")
    assert after.query("selected")[["encoding", "model"]].to_numpy().tolist() == [
        ["one_hot", "cart"]
    ]
    pd.testing.assert_frame_equal(after.drop(columns="selected"), before.drop(columns="selected"))
    assert not trained(out) and (out / "embeddings/table.parquet").exists()
    alone = catgrid.compare(sales(), "price", encodings=["one_hot"], models=["cart"], folds=2)
    chosen = catgrid.load(out).predict(new, interval=0.8)
    assert chosen.equals(alone.predict(new, interval=0.8)) and not chosen[[*usual]].equals(usual)


def test_own_yaml_files_join_the_grid_and_classes_get_probabilities(fresh, untracked):
    table = sales()
    table["price"] = pd.qcut(table["price"], 3, labels=["=1+1", "a|b", "<script>"])
    table.rename(columns={"price": "${price} {x}"}).to_parquet(fresh / "t.parquet")
    shutil.copytree(ROOT / "examples/conf", fresh / "conf")
    grid = ["encodings=[minhash,native]", "models=[lightgbm,ridge]", "folds=2"]
    words = ["catgrid", "compare", "t.parquet", "--target", "${price} {x}", "--out", "o"]
    command(*words, *grid, cwd=fresh)
    runs = pd.read_csv(fresh / "o/runs.csv").groupby(["encoding", "model"]).first()
    assert runs.loc[("minhash", "lightgbm"), "auc"] > 0.9
    assert "no classifier" in runs.loc[("minhash", "ridge"), "reason"]
    assert runs.loc[("native", "lightgbm"), "status"] == "skipped"
    command("catgrid", "predict", "o", "t.parquet", "--out", "p.csv", cwd=fresh)
    scored = pd.read_csv(fresh / "p.csv")
    assert set(scored["prediction"]) == {"'=1+1", "a|b", "<script>"}
    assert scored.filter(like="probability_").sum(axis=1).to_numpy() == pytest.approx(1)


@pytest.mark.slow
def test_tuning_adds_a_row_per_cell_and_nested_runs(copied, small):
    command(*small, "tune=2", "task.table.validation=inner", cwd=copied)
    assert sum(model.endswith("_tuned") for _, model in trained(copied / "out")) == 8
    runs = pd.read_csv(copied / "out/runs.csv").set_index(["model", "encoding", "fold"])["val_rmse"]
    for model in ("cart", "mlp"):
        assert (runs[f"{model}_tuned"] <= runs[model]).all()
    assert sum(run.data.tags["kind"] == "trial" for run in tracked(copied / "out")) == 8 * 3


def test_bad_input_gets_one_message_and_no_files(fresh):
    words = ["catgrid", "compare", "sales.csv", "--out", "o", "--target", "prize"]
    done = command(*words, cwd=fresh, check=False)
    assert done.returncode and "Did you mean 'price'" in done.stdout
    assert len(done.stdout.splitlines()) == 1
    for keywords in ({"models": ["tree"]}, {"time": "size", "group": "shop"}):
        with pytest.raises(CatgridError, match=r"There is no model 'tree'|--time"):
            catgrid.compare(fresh / "sales.csv", "price", out=fresh / "o", **keywords)
    assert not (fresh / "o").exists()


def test_a_saved_embedding_of_the_same_table_is_refused(finished):
    saved = {"saved_embedding": {"path": finished[0] / "out/embeddings/table.parquet"}}
    with pytest.raises(CatgridError, match="seen the test rows"):
        catgrid.compare(sales(), "price", encodings=list(saved), encoding=saved)


def test_cuda_without_a_gpu_is_refused_before_any_training(fresh, small):
    done = command(*small, "device=cuda", cwd=fresh, env={"CUDA_VISIBLE_DEVICES": ""}, check=False)
    assert done.returncode and "finds no GPU" in done.stdout
    assert not (fresh / "out/records").exists()


def test_help_imports_no_heavy_library():
    printed = command("python", "-X", "importtime", "-m", "catgrid", "compare", "--help").stdout
    assert "--split-column" in printed and "numpy" not in printed and "snakemake" not in printed


def test_a_comparison_in_which_no_cell_runs_keeps_the_earlier_results(copied, small):
    before = contents(copied / "out")
    done = command(*small, "encodings=[native]", "models=[cart]", cwd=copied, check=False)
    assert done.returncode and "No cell could run" in done.stdout
    assert "no category handling" in done.stdout and contents(copied / "out") == before


def test_the_terminal_is_brief_and_its_next_command_works(finished, tmp_path):
    folder, printed = finished
    assert len(printed.splitlines()) < 40 and "best so far" in printed and "(selected)" in printed
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    words = shlex.split(printed.splitlines()[-1].partition(": ")[2])
    assert "Wrote 400 rows" in command(*words, cwd=tmp_path).stdout


def test_report_renders_the_same_again_without_the_cache(copied):
    before = contents(copied / "out")
    shutil.rmtree(copied / "out/work")
    (copied / "out/report.html").unlink()
    assert "(selected)" in command("catgrid", "report", "out", cwd=copied).stdout
    after = contents(copied / "out")
    assert after.keys() == before.keys() and not (copied / "out/work").exists()
    assert all(after[name] == before[name] for name in after if "records/" not in name)


def test_a_users_table_among_the_results_is_refused(copied):
    shutil.copy(copied / "sales.csv", copied / "out/runs.csv")
    for table in ("out/runs.csv", "sales.csv"):
        with pytest.raises(CatgridError, match="would replace"):
            catgrid.compare(copied / table, "price", out=copied / "out", effort="quick")
    assert (copied / "out/runs.csv").read_bytes() == (copied / "sales.csv").read_bytes()


def test_a_second_table_leaves_nothing_of_the_first_even_on_an_ascii_terminal(copied, untracked):
    table = sales().rename(columns={"shop": "café"})
    table["price"] = np.where(table["price"] > 200, "+ve", "-ve")
    table.to_csv(copied / "other.csv", index=False)
    grid = ["encodings=[one_hot]", "models=[cart]", "folds=2", "explain=false"]
    words = ["catgrid", "compare", "other.csv", "--target", "price", "--out", "out", *grid]
    assert "caf\\xe9" in command(*words, cwd=copied, env={"PYTHONIOENCODING": "ascii"}).stdout
    assert not (copied / "out/embeddings").exists() and not list(copied.glob("out/*/*importance*"))
    for name, labels in {"p.csv": {"'+ve", "'-ve"}, "p.parquet": {"+ve", "-ve"}}.items():
        said = command("catgrid", "predict", "out", "other.csv", "--out", name, cwd=copied).stdout
        read = pd.read_csv if name == "p.csv" else pd.read_parquet
        assert set(read(copied / name)["prediction"]) == labels
        assert ("apostrophe" in said) == (name == "p.csv")


def test_a_table_that_is_replaced_after_planning_is_not_filed_under_its_old_name(fresh):
    table = {"path": str(fresh / "sales.csv"), "target": "price"}
    plan = make_plan(Request("compare", results=str(fresh / "out"), table=table))
    (job,) = plan.jobs["dataset"].values()
    sales(seed=1).to_csv(fresh / "sales.csv", index=False)
    with pytest.raises(CatgridError, match="changed after this command began"):
        jobs.dataset(plan, job)
    assert not plan.output("dataset", job.name).exists()


def test_a_saved_embedding_that_is_replaced_after_planning_is_refused(finished):
    saved = SavedEmbedding(path=str(finished[0] / "out/embeddings/table.parquet"), sha256="0" * 64)
    with pytest.raises(CatgridError, match="changed after this command began"):
        saved.fit(sales()[["shop"]])
