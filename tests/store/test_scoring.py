import io
from datetime import datetime
from decimal import Decimal
from types import SimpleNamespace

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import sales

from catgrid.core.errors import CatgridError
from catgrid.design import Target
from catgrid.encodings.unsupervised import OneHot
from catgrid.models.linear import Linear
from catgrid.outcome import Values
from catgrid.saved.predictor import Predictor
from catgrid.store.scoring import score
from catgrid.tables import cells, stream
from catgrid.tables.prepare import prepare

NEW = sales(12, seed=1)
CODES = ["007", " Oslo ", "1.50", "9" * 25, "NA", "", "a\r=b", 'a,"b"\n', "-1,5", "é", "=1+1", "@x"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    data = prepare(sales(), "price")
    outcome = Values(data.rows, "log")
    target = Target(outcome.forward(data.rows)[0], outcome.n_classes)
    pipeline = SimpleNamespace(encoder=OneHot(numeric=["size"]), model=Linear(), outcome=outcome)
    pipeline.model.fit(pipeline.encoder.fit_design(data.features, target), target)
    path = tmp_path_factory.mktemp("model") / "predictor.zip"
    path.write_bytes(Predictor.of(pipeline, data.about.schema, []).to_bytes())
    return path


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    monkeypatch.setattr(cells, "SAMPLE", 3)
    monkeypatch.setattr(stream, "BLOCK", 40)


def texts(path):
    return pd.read_csv(io.BytesIO(path.read_bytes()), dtype=str, keep_default_na=False)


def test_kept_text_comes_first_as_written_and_is_safe_in_a_spreadsheet(model, tmp_path):
    NEW.assign(**{"Order ID": CODES}).to_csv(new := tmp_path / "new.csv", index=False, quoting=1)
    said = score(model, new, tmp_path / "out.csv", ["order_id,shop"])
    assert "'=1+1', '@x' as a formula" in said and "Wrote 12 rows" in said
    assert "formula" not in score(model, new, tmp_path / "out.parquet", ["order_id,shop"])
    as_csv, as_parquet = texts(tmp_path / "out.csv"), pd.read_parquet(tmp_path / "out.parquet")
    assert as_csv["Order ID"].tolist() == [*CODES[:-2], "'=1+1", "'@x"]
    assert as_parquet["Order ID"].tolist() == CODES
    whole = Predictor.load(model).predict(new)["prediction"].tolist()
    for scored in (as_csv, as_parquet):
        assert list(scored) == ["Order ID", "shop", "prediction"]
        assert scored["prediction"].astype(float).tolist() == pytest.approx(whole, rel=1e-6)


def test_kept_columns_of_parquet_keep_their_types(model, tmp_path):
    kept = pd.DataFrame(
        {
            "id": pd.array([2**60 + 1] * 11 + [None], "Int64"),
            "at": [datetime(2024, 1, 31)] * 11 + [datetime(2024, 1, 31, 9)],
            "tax": [Decimal("-1.50")] * 12,
            "rate": pd.array([0.1] * 12, "float32"),
            "kind": pd.Categorical(["b"] * 6 + ["a"] * 6),
            "tags": [[1, 2]] * 12,
        }
    )
    NEW.join(kept).set_index("at").to_parquet(new := tmp_path / "new.parquet")
    for name in ("out.parquet", "out.csv"):
        score(model, new, tmp_path / name, list(kept))
    written, read = (
        pq.read_table(path, columns=[*kept]) for path in (tmp_path / "out.parquet", new)
    )
    assert written.schema.types == read.schema.types and written.to_pydict() == read.to_pydict()
    assert pd.read_parquet(tmp_path / "out.parquet")["id"].equals(kept["id"])
    first = [str(2**60 + 1), "2024-01-31 00:00:00", "-1.50", "0.1", "b", "[1, 2]"]
    assert texts(tmp_path / "out.csv").iloc[0].tolist()[:-1] == first


@pytest.mark.parametrize("name", ["out.XLSX", "out.tsv", "out.json", "out.csv.gz"])
def test_no_csv_is_written_under_the_name_of_another_format(model, tmp_path, name):
    NEW.to_csv(new := tmp_path / "new.csv", index=False)
    with pytest.raises(CatgridError, match="must name a CSV or a Parquet file"):
        score(model, new, tmp_path / name)


def test_a_kept_name_may_not_be_one_of_the_outputs(model, tmp_path):
    pq.write_table(pa.table(NEW.assign(prediction=1)), new := tmp_path / "new.parquet")
    with pytest.raises(CatgridError, match="--keep: the output has a column 'prediction'"):
        score(model, new, tmp_path / "out.csv", ["*"])


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (NEW.assign(size=[*NEW["size"][:11], "big"]), "'big' in data row 12"),
        (NEW.assign(colour="rot"), "No value of 'colour'"),  # known only once all is written
    ],
)
def test_a_late_fault_leaves_the_earlier_output_as_it_was(model, tmp_path, name, bad, message):
    bad.to_csv(new := tmp_path / "new.csv", index=False)
    (out := tmp_path / name).write_text("earlier")
    with pytest.raises(CatgridError, match=message):
        score(model, new, out)
    assert out.read_text() == "earlier" and {*tmp_path.iterdir()} == {new, out}
