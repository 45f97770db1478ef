"""The report's code and commands, run as they are shown."""

import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from report import made_up
from support import command, sales

import catgrid
from catgrid.engine.record import Cell
from catgrid.report.render import render


def shown(page, start):
    blocks = map(html.unescape, re.findall(r"<pre>(.*?)</pre>", page, re.DOTALL))
    return next(block for block in blocks if start in block)


def test_the_recipe_fits_the_selected_model_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = sales(200).rename(columns={"price": 'it\'s "$price"'})
    table.to_csv(path := tmp_path / "my sales.csv", index=False)
    grid = {"encodings": ["one_hot", "target_stat"], "models": ["linear"], "folds": 2}
    grid["model"] = {"linear": {"curves": 0}}
    first = catgrid.compare(path, table.columns[-1], metric="mae", cores=1, **grid)
    code = shown(html.unescape(first._repr_html_()), "catgrid.compare")
    exec(code, names := {})
    assert str(tmp_path) not in code and "'curves': 0" in code
    assert np.allclose(names["result"].predict(table), first.predict(table))
    assert hasattr(names["estimator"], "fit")


def test_the_terminal_names_the_folder_as_it_is_typed_and_the_page_names_none(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    results = made_up.results(made_up.saved(chosen=Cell("embedding", "mlp")))
    results.folder = tmp_path / "-my results"
    assert "catgrid choose './-my results' one_hot mlp" in render(results, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "catgrid choose . one_hot mlp" in page and "my results" not in page
    assert "Row " not in re.sub(r"<!--rows-->.*?<!--/rows-->", "", page, flags=re.DOTALL)


@pytest.mark.slow
def test_the_pages_commands_work_as_typed(tmp_path):
    out, grid = tmp_path / "out", {"encodings": ["one_hot", "ordinal"], "models": ["linear"]}
    catgrid.compare(sales(200), "price", out=out, folds=2, cores=1, **grid)
    # Whether the page offers a cheaper model depends on the clock, so this is its command's form.
    command("catgrid", "choose", ".", "ordinal", "linear", cwd=out)
    sales(5).to_csv(out / "new.csv", index=False)
    page = (out / "report.html").read_text(encoding="utf-8")
    command(*shlex.split(shown(page, "catgrid predict")), cwd=out)
    assert "You chose a linear model with alphabetical ranks" in page
    assert len(pd.read_csv(out / "predictions.csv")) == 5
