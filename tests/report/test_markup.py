import csv
import io

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from catgrid.core import spreadsheets
from catgrid.report import markup
from catgrid.report.document import Table

AWKWARD = [
    "<script>",
    "a|b",
    "50%_x",
    "=1+1",
    "_a_ *b* `c`",
    "[x](y)",
    "a\\|b",
    "&amp;",
    "$x$ ~~y~~",
]


@pytest.mark.parametrize("level", AWKWARD)
def test_a_level_is_read_back_from_markdown_as_plain_text(level):
    text = markup.table_markdown(Table("t", "Title", [{"Level": level, "Other": "b"}]))
    tokens = MarkdownIt("js-default", {"html": True}).parse(text)
    cells = [[(c.type, c.content) for c in t.children] for t in tokens if t.type == "inline"]
    assert cells[-2:] == [[("text", level)], [("text", "b")]]


def test_latex_escapes_its_own_special_characters():
    text = markup.table_latex(Table("t", "T", [{"A": r"50%_x & \input{y}"}, {"A": "[1] <|"}]))
    assert r"50\%\_x \& \textbackslash{}input\{y\} \\" in text
    assert r"{[}1{]} \textless{}\textbar{} \\" in text


def test_csv_defuses_formulas_and_leaves_numbers_alone():
    texts = ["=1+1", "@SUM(A1)", "-2+3", " =1", "-1", "06037", "a,b"]
    written = spreadsheets.csv(pd.DataFrame({"=name": pd.Categorical(texts), "n": -1.5}))
    header, *rows = csv.reader(io.StringIO(written))
    assert header == ["'=name", "n"]
    assert [row[0] for row in rows] == ["'" + text for text in texts[:4]] + texts[4:]
    assert {row[1] for row in rows} == {"-1.5"}
