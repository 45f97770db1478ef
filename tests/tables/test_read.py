import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from catgrid.core.errors import CatgridError
from catgrid.tables import limits
from catgrid.tables.options import Options
from catgrid.tables.prepare import prepare
from catgrid.tables.read import read
from catgrid.tables.text import decode


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def inserted(frame, position, line):
    lines = csv(frame).splitlines()
    return "\n".join([*lines[:position], line, *lines[position:]])


def typed(frame):
    return frame.astype({"weight": float, "price": int, "sold": "datetime64[s]"})


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()


def write_table(frame, sep, quote='"'):
    """As R writes it: row names, with no name above them."""
    rows = [list(frame), *frame.set_axis(range(1, 41)).itertuples()]
    return "\n".join(sep.join(f"{quote}{cell}{quote}" for cell in row) for row in rows)


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(**{"data/": "", "data/t.csv": data, "__MACOSX/._t.csv": "x"}),
}
SAVES = {
    **{name: lambda f, pack=pack: pack(csv(f).encode()) for name, pack in PACKERS.items()},
    "R's default": lambda f: write_table(f, " "),
    "R with commas": lambda f: write_table(f, ","),
    "R with tabs and no quotes": lambda f: write_table(f, "\t", ""),
    "semicolons": lambda f: csv(f, sep=";"),
    "tabs": lambda f: csv(f, sep="\t"),
    "pipes": lambda f: csv(f, sep="|"),
    "decimal commas": lambda f: csv(typed(f), sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(typed(f), decimal=","),
    "windows": lambda f: csv(f, lineterminator="\r\n").encode("cp1252"),
    "old mac": lambda f: csv(f, lineterminator="\r"),
    "utf-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "byte order mark": lambda f: csv(f, quoting=1).encode("utf-8-sig"),
    "decomposed accents": lambda f: csv(f).replace("ü", "u\u0308"),
    "title": lambda f: "Sales, by day\n\n" + csv(f),
    "title that names the target": lambda f: "price,,,,\nTarget,price\n" + csv(f),
    "sep line": lambda f: "sep=;\n" + csv(f, sep=";"),
    "spaces before quotes": lambda f: csv(f, quoting=1).replace('","', '", "'),
    "separator after data rows": lambda f: csv(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "separator after the header": lambda f: csv(f).replace("\n", ",\n", 1),
    "empty rows": lambda f: inserted(f, 3, ",,,,\n\n  ") + "\n,,,,\n,,,,\n",
    "units": lambda f: inserted(f, 1, ",-,,kg,$"),
    "header again": lambda f: inserted(f, 20, ",".join(f)),
    "footnote": lambda f: csv(f) + "\nSource: the till\n",
    "totals": lambda f: csv(f) + f"Total,,,,{typed(f).price.sum()}\n",
    "totals with no label": lambda f: csv(f) + f",,,,{typed(f).price.sum()}\n",
    "reversed columns": lambda f: csv(f.iloc[:, ::-1]),
    "pandas index": lambda f: f.to_csv(),
}


@pytest.mark.parametrize("way", SAVES)
def test_however_a_file_is_saved_the_dataset_is_the_same(shop, save, way):
    clean = prepare(save(shop), "price")
    assert prepare(save(SAVES[way](shop)), "price").fingerprint() == clean.fingerprint()


@pytest.mark.parametrize("writer", ["to_excel", "to_parquet"])
def test_typed_formats_agree_with_csv_whatever_the_extension(shop, save, tmp_path, writer):
    shop["weight"] = [f"1.{i}5" for i in range(10, 50)]  # three decimals, but never thousands
    getattr(typed(shop), writer)(tmp_path / "t.xlsx", index=False)
    path = (tmp_path / "t.xlsx").rename(tmp_path / "t.txt")
    expected = prepare(save(shop), "price").fingerprint()
    assert prepare(path, "price", decimal=",").fingerprint() == expected


def test_parquet_categories_are_read_and_lists_are_left_out(shop, tmp_path):
    frame = shop.astype({"city": "category"}).assign(tags=[[1]] * 40).sample(frac=1, random_state=0)
    frame.loc[5, ["city", "zip", "weight"]] = None
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=7)
    dataset = prepare(tmp_path / "t.parquet", "price")
    assert set(dataset.about.sources.values()) == {"city", "zip", "sold", "weight"}
    assert "'tags'" in dataset.about.notes[0]


def test_the_sheet_with_the_target_is_found_and_two_such_need_a_choice(shop, tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Synthetic"]}).to_excel(book, sheet_name="Cover")
        shop.to_excel(book, sheet_name="2023", startrow=3, startcol=2, index=False)
        shop.head(20).drop(columns="weight").to_excel(book, sheet_name="2024", index=False)
    assert "The header is row 4 of the sheet '2023'." in prepare(path, "weight").about.notes
    with pytest.raises(CatgridError, match=r"'2023', '2024'.*--sheet"):
        prepare(path, "price")
    assert len(prepare(path, "price", sheet="2024").rows) == 20


def test_a_merged_cell_counts_in_each_of_its_rows(tmp_path):
    book = openpyxl.Workbook()
    for row in (["kind", "y"], ["a", 1], [None, 2], [None, 3]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "t.xlsx")
    kind = read(tmp_path / "t.xlsx", ["y"], Options())["kind"]
    assert [kind.cell(row) for row in range(3)] == ["a", "a", ""]


def test_a_last_row_whose_level_is_total_stays(shop, save):
    shop.loc[39, "city"] = "Total"
    assert len(prepare(save(shop), "price").rows) == 40


def test_the_separator_and_header_row_can_be_given(shop, save):
    path = save("a:b:c:d:price\n" + csv(shop, sep=":"))
    assert prepare(path, "price", separator=":", header_row=2).categorical == ["city", "zip"]
    with pytest.raises(CatgridError, match="--separator"):
        prepare(path, "price")


@pytest.mark.parametrize(
    "text", ["a,b\n−1,−2\n−3,−4\n", "a\n# charset=cp1252 é\n", "a,b\n±±±,|||~\n"]
)
def test_valid_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: inserted(f, 5, "Oslo, NO,01001,2023-01-01,1,2"), "Line 6 has 6 fields"),
        (lambda f: inserted(f, 5, "Oslo,01001"), "Line 6 has 2 fields"),
        (lambda f: inserted(f, 5, "second half"), "Line 6 has 1 field"),
        (lambda f: inserted(f.assign(city="a"), 30, 'a,1,2023-01-01,1,"2'), "Line 31 has a quote"),
        (lambda f: csv(f.head(0)), "no data rows"),
        (lambda f: csv(f, header=False), "add a row of column names"),
        (lambda f: "", "empty"),
        (lambda f: csv(f).encode("utf-16-le"), "UTF-16"),
        (lambda f: b"PK\x03\x04 cut short", "cannot be unpacked"),
        (lambda f: gzip.compress(csv(f).encode())[:-20], "cannot be unpacked"),
        (lambda f: zipped(a=csv(f), b=csv(f)), "holds 2 files: 'a', 'b'"),
        (lambda f: gzip.compress(tarfile.TarInfo("t.csv").tobuf()), "is a tar"),
        (lambda f: f.to_json(orient="records"), "is JSON"),
        (lambda f: f.to_html().encode("utf-8-sig"), "is a web page"),
        (lambda f: zipped(t=gzip.compress(csv(f).encode())), "is packed twice"),
        (lambda f: pa.compress(csv(f).encode(), "lz4", asbytes=True), "LZ4"),
        (lambda f: "@relation r\n@attribute price string\n@data\na\n", "is ARFF.*String"),
        (lambda f: write_table(f.drop(columns="city"), ",", ""), "row name"),
        (lambda f: b"PAR1\x15\x04 cut short", "Parquet"),
    ],
)
def test_a_damaged_file_gets_a_message_that_names_the_cause(shop, save, damage, message):
    with pytest.raises(CatgridError, match=message):
        prepare(save(damage(shop)), "price")


def test_a_path_may_start_with_a_tilde_and_a_folder_is_called_one(shop, save, monkeypatch):
    monkeypatch.setenv("HOME", str(save(shop).parent))
    assert len(prepare("~/table.csv", "price").rows) == 40
    with pytest.raises(CatgridError, match="~ is a folder"):
        prepare("~", "price")


@pytest.mark.parametrize("limit", ["BYTES", "ROWS", "COLUMNS", "CELLS"])
@pytest.mark.parametrize("writer", ["to_csv", "to_excel", "to_parquet"])
def test_a_table_past_a_limit_is_refused(shop, tmp_path, monkeypatch, limit, writer):
    getattr(shop, writer)(tmp_path / "t.xlsx", index=False)
    monkeypatch.setattr(limits, f"MAX_{limit}", 4)
    with pytest.raises(CatgridError, match=f"{limit.lower()}.*the limit is 4"):
        prepare(tmp_path / "t.xlsx", "price")


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD20000"] = "y", 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(CatgridError, match="XFD20000"):
        prepare(tmp_path / "t.xlsx", "y")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text('ab ,;"\n\t|é', max_size=6).map("<{}>".format), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_any_separator(save, cells, separator):
    path = save(pd.DataFrame({"x": cells, "y": 1, "z": cells}), sep=separator)
    column = read(path, ["y"], Options())["z"]
    assert [column.cell(row) for row in range(len(cells))] == cells


@pytest.mark.parametrize("packer", PACKERS)
def test_the_size_limit_holds_for_unpacked_data(save, monkeypatch, packer):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(CatgridError, match="when unpacked"):
        prepare(save(PACKERS[packer](b"x,y\n" * 1000)), "y")


def test_a_damaged_zstd_member_of_a_zip_is_named(save):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("t.csv", "x,y\n" * 1000)
    with pytest.raises(CatgridError, match="cannot be unpacked"):
        prepare(save(stream.getvalue().replace(b"\xb5/\xfd", b"bad")), "y")


def test_arff_keeps_its_declared_types(save):
    head = "% synthetic\n@RELATION r\n@attribute a {1,2}\n@attribute b numeric\n"
    dataset = prepare(save(head + "@attribute y {n,p}\n@data\n" + "1,?,n\n?,2.5,p\n" * 6), "y")
    assert (dataset.categorical, dataset.about.classes) == (["a"], ["n", "p"])
    assert dataset.features.head(2).isna().to_numpy().tolist() == [[False, True], [True, False]]
