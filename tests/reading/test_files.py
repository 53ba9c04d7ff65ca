"""A file as people save it gives the clean file's result, or a message that names the cause."""

import gzip
import io
import json
import re
import shlex
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import oracles
from helpers import Workflow, coefficients_at, table_study
from ridgelab import InputError

CONFIG = {"ridge": {"lambdas": [1]}}


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def xlsx(frame, **options):
    buffer = io.BytesIO()
    frame.to_excel(buffer, index=False, **options)
    return buffer.getvalue()


def with_cell(frame, column, text, row=6):
    edited = frame.astype({column: object})
    edited.loc[row, column] = text
    return edited


def with_line(frame, line, position=5):
    lines = csv(frame).splitlines()
    return "\n".join([*lines[:position], line, *lines[position:]])


def zipped(text, *others):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in ("data/t.csv", *others):
            archive.writestr(name, text)
    return buffer.getvalue()


def edited_workbook(frame, change):
    book, buffer = openpyxl.load_workbook(io.BytesIO(xlsx(frame))), io.BytesIO()
    change(book, book.active)
    book.save(buffer)
    return buffer.getvalue()


def notes_first(book, _):
    notes = book.create_sheet("About", 0)
    for row in (["column", "meaning"], ["price", "in euros"], ["y", "sales"], ["ads", "spent"]):
        notes.append(row)


def with_old_pandas_notes(frame):
    table, sink = pa.Table.from_pandas(frame), io.BytesIO()
    notes = table.schema.pandas_metadata
    for note in notes["columns"]:
        del note["field_name"]
    pq.write_table(table.replace_schema_metadata({"pandas": json.dumps(notes)}), sink)
    return sink.getvalue()


def german(value):
    return f"{value:,}".translate(str.maketrans(".,", ",."))


def expected(frame):
    x = pd.get_dummies(frame.drop(columns="y").astype({"promo": str}), drop_first=True).astype(
        float
    )
    constant, slopes = oracles.ridge((x / x.std(ddof=0)).to_numpy(), frame.y.to_numpy(), 1)
    return np.r_[constant, slopes / x.std(ddof=0)]


SAME = {
    "clean": (csv, "t.csv", {}),
    "semicolons": (lambda f: csv(f, sep=";"), "t.csv", {}),
    "tabs": (lambda f: csv(f, sep="\t"), "t.tsv", {}),
    "decimal commas": (lambda f: csv(f, sep=";", decimal=","), "t.csv", {"decimal": ","}),
    "thousands": (
        lambda f: csv(f.assign(ads=f.ads.map("{:,}".format))),
        "t.csv",
        {"thousands": ","},
    ),
    "byte-order mark": (lambda f: csv(f[["y", *f.columns[:-1]]]).encode("utf-8-sig"), "t.csv", {}),
    "CRLF": (lambda f: csv(f, lineterminator="\r\n"), "t.csv", {}),
    "mixed line ends": (lambda f: csv(f).replace("\n", "\r\n", 9), "t.csv", {}),
    "blank rows": (lambda f: "\n" + with_line(f, "\n,,,,") + "\n,,,,\n\n", "t.csv", {}),
    "title": (lambda f: "Sales, 2026\n\n" + csv(f, sep=";"), "t.csv", {"header_row": 3}),
    "a line of spaces": (lambda f: with_line(f, "   "), "t.csv", {}),
    "labels like months": (lambda f: csv(f.assign(region="Market 1 " + f.region)), "t.csv", {}),
    "categorical codes": (
        lambda f: f.assign(region=pd.Categorical(pd.Categorical(f.region).codes)).to_parquet(),
        "t.parquet",
        {},
    ),
    "padded cells": (lambda f: csv(f).replace(",", " , "), "t.csv", {}),
    "empty last column": (lambda f: csv(f).replace("\n", ",\n"), "t.csv", {}),
    "Chinese": (
        lambda f: csv(f.rename(columns={"ads": "广告", "y": "收入"})).encode("gb18030"),
        "t.csv",
        {"target": "收入", "encoding": "gb18030"},
    ),
    "UTF-16": (lambda f: csv(f, sep="\t").encode("utf-16"), "t.txt", {"encoding": "utf-16"}),
    "letter case": (csv, "t.CSV", {"target": " Y"}),
    "odd file name": (csv, "a [1] {b}*'.csv", {}),
    "Parquet": (
        lambda f: f.astype({"region": "category"}).set_axis(f.index[::-1].tolist()).to_parquet(),
        "t.parquet",
        {},
    ),
    "found: decimal commas": (lambda f: csv(f, sep=";", decimal=","), "t.csv", {}),
    "found: 1.234,5 €": (
        lambda f: csv(f.assign(ads=f.ads.map(german) + " €"), sep=";"),
        "t.csv",
        {},
    ),
    "found: $1,234.50": (lambda f: csv(f.assign(ads=f.ads.map("${:,.2f}".format))), "t.csv", {}),
    "found: percentages": (
        lambda f: csv(f.assign(price=f.price.map("{:.0%}".format))),
        "t.csv",
        {},
    ),
    "found: a unit": (lambda f: csv(f.assign(ads=f.ads.map("{} kWh".format))), "t.csv", {}),
    "found: (negatives)": (
        lambda f: csv(f.assign(y=f.y.map(lambda y: f"({-y})" if y < 0 else y))),
        "t.csv",
        {},
    ),
    "found: a title that is the target's name": (lambda f: "Y\n" + csv(f), "t.csv", {}),
    "found: notes above": (lambda f: "Sales,,,,\nAs of:,2026,,,\n,,,,\n" + csv(f), "t.csv", {}),
    "found: sep=": (lambda f: "sep=;\n" + csv(f, sep=";"), "t.csv", {}),
    "found: units row": (lambda f: with_line(f, "€,kWh,,,t", 1), "t.csv", {}),
    "found: units such as 1/s": (lambda f: with_line(f, "1/s,kWh,,,t", 1), "t.csv", {}),
    "found: a unit of two words": (
        lambda f: csv(f.assign(ads=f.ads.map("{} sq ft".format))),
        "t.csv",
        {},
    ),
    "found: a unit with a stop": (
        lambda f: csv(f.assign(ads=f.ads.map("{:,} mi.".format))),
        "t.csv",
        {},
    ),
    "found: NumPy's header": (lambda f: "# " + csv(f, sep=" "), "t.txt", {}),
    "found: single spaces": (lambda f: csv(f, sep=" "), "t.dat", {}),
    "found: aligned": (
        lambda f: f.rename(columns={"ads": "ad spend"}).to_string(index=False, col_space=12),
        "t.txt",
        {},
    ),
    "found: R's row names": (
        lambda f: f.to_csv(sep="\t", index_label=False, quoting=2),
        "t.tsv",
        {},
    ),
    "found: pandas' row names": (lambda f: f.set_axis(f.index * 7 % 41).to_csv(), "t.csv", {}),
    "found: a separator ends each row": (
        lambda f: csv(f).replace("\n", ",\n").replace("y,\n", "y\n"),
        "t.csv",
        {},
    ),
    "found: spaces before quotes": (
        lambda f: csv(f.assign(region="a, " + f.region)).replace(',"', ', "'),
        "t.csv",
        {},
    ),
    "IDs and free text": (
        lambda f: csv(
            f.assign(id=[f"A{k}" for k in f.index], text=[f"no,\n{k}th, so" for k in f.index])
        ),
        "t.csv",
        {},
    ),
    "an empty column": (lambda f: csv(f.assign(remark=None)), "t.csv", {}),
    "a line of 3 MB": (
        lambda f: csv(with_cell(f.assign(a=""), "a", "x" * 3_000_000)),
        "t.csv",
        {"drop": "a"},
    ),
    "no header": (
        lambda f: csv(f, header=False),
        "t.csv",
        {"header_row": "none", "target": "column_5"},
    ),
    "quotes as text": (
        lambda f: csv(f.assign(a="x")).replace("x", '"5', 1),
        "t.csv",
        {"quote": "none", "drop": "a"},
    ),
    "gzip": (lambda f: gzip.compress(csv(f).encode()), "t.csv.gz", {}),
    "zip": (lambda f: zipped(csv(f), "__MACOSX/._t.csv", "README"), "t.zip", {}),
    "ods": (lambda f: xlsx(f, engine="odf"), "t.ods", {}),
    "a later sheet": (lambda f: edited_workbook(f, notes_first), "t.xlsx", {}),
    "_x000D_ in a header": (lambda f: xlsx(f.rename(columns={"y": "y_x000D_"})), "t.xlsx", {}),
    "a formatted cell far off": (
        lambda f: edited_workbook(f, lambda _, s: setattr(s["XFD1048576"], "number_format", "0%")),
        "t.xlsx",
        {},
    ),
    "Parquet: a named RangeIndex": (lambda f: f.rename_axis("shop").to_parquet(), "t.parquet", {}),
    "Parquet: old notes": (
        lambda f: with_old_pandas_notes(f.astype({"region": "category"})),
        "t.parquet",
        {},
    ),
    "Parquet: durations": (
        lambda f: f.assign(ads=pd.to_timedelta(f.ads * 1000, "ms")).to_parquet(),
        "t.parquet",
        {},
    ),
    "Parquet: lists": (lambda f: f.assign(tags=[[1]] * 40).to_parquet(), "t.parquet", {}),
    "xlsx": (lambda f: xlsx(f, startrow=2, startcol=1), "t.xlsx", {}),
}


@pytest.mark.parametrize(("save", "name", "data"), SAME.values(), ids=SAME)
def test_the_same_table_gives_the_same_fit(tmp_path, sales, save, name, data):
    study = table_study(tmp_path, save(sales), name, CONFIG, **data)
    np.testing.assert_allclose(coefficients_at(study, 1), expected(sales), rtol=1e-9)
    assert "warning" not in set(study["data_notes"].level)


MENDED = {
    "totals": (
        lambda f: csv(f) + f"{f.price.sum()},{f.ads.sum()},west,True,{f.y.sum()}",
        "totals row",
    ),
    "rounded totals": (
        lambda f: csv(f) + f"{f.price.mean()},{f.ads.sum():.0f},west,True,{f.y.sum():.1f}",
        "totals row",
    ),
    "a named total": (lambda f: csv(f) + "Average,1500,,,4", "the row 'Average'"),
    "a footnote": (lambda f: csv(f) + "\nSource: our tills, 2026", "footnotes"),
    "a padded footnote": (lambda f: csv(f) + "Source: our tills,,,,", "a footnote"),
    "two files joined": (lambda f: csv(f[:20]) + csv(f[20:]), "repeat the header"),
    "two spellings": (lambda f: csv(f).replace("north", "North.", 1), "Read as one category"),
    "full width": (lambda f: csv(f).replace("west", "ｗｅｓｔ", 2), "Read as one category"),
}


@pytest.mark.parametrize(("save", "warning"), MENDED.values(), ids=MENDED)
def test_what_is_no_data_is_left_out_with_a_warning(tmp_path, sales, save, warning):
    study = table_study(tmp_path, save(sales), config=CONFIG)
    np.testing.assert_allclose(coefficients_at(study, 1), expected(sales), rtol=1e-9)
    assert warning in study["data_notes"].query("level == 'warning'").text.item()


REFUSED = {
    "points among commas": (csv, {"decimal": ","}, r"(?s)'price'.*data\.decimal.*--decimal auto"),
    "encoding": (
        lambda f: csv(f.rename(columns={"ads": "é"})).encode("cp1252"),
        {},
        r"data\.encoding",
    ),
    "stray text": (lambda f: with_cell(f, "ads", "twelve"), {}, "'ads' has 'twelve' in data row 7"),
    "infinity": (lambda f: with_cell(f, "price", "-inf"), {}, "'price' has '-inf' in data row 7"),
    "thousands as K": (
        lambda f: f.assign(ads=["500", *(f"{k}.5K" for k in range(39))]),
        {},
        "'500' in data row 1, and 'K' after",
    ),
    "some percentages": (
        lambda f: f.assign(ads=["7", *(f"{k}%" for k in range(39))]),
        {},
        "'7' in data row 1, and '%' after",
    ),
    "lists or decimal commas": (
        lambda f: 'a,b,y\n"1,2","2,221",1\n3,"1,534",2\n',
        {},
        "'2,221'.*two ways",
    ),
    "day or year": (
        lambda f: f.assign(t=pd.date_range("2026", periods=40).strftime("%b %d")),
        {},
        "--date-format '%b %d'",
    ),
    "year first": (
        lambda f: f.assign(t=pd.date_range("2024", periods=40).strftime("%y-%m-%d")),
        {},
        "--date-format %y-%m-%d",
    ),
    "firsts of months": (
        lambda f: f.assign(t=pd.date_range("2020", periods=40, freq="MS").strftime("%m/%d/%Y")),
        {},
        "--date-format monthfirst",
    ),
    "two currencies": (lambda f: f.assign(ads=["$5.5", "€7"] * 20), {}, r"'ads' mixes the units"),
    "text target": (csv, {"target": "region", "family": "binomial"}, "has 3 classes"),
    "misspelt target": (csv, {"target": "prize"}, "Did you mean 'price'"),
    "misspelt drop": (csv, {"drop": ["regoin"]}, r"data\.drop.*Did you mean 'region'"),
    "twin targets": (lambda f: csv(f).replace("ads", "y"), {}, "both named 'y'"),
    "short line": (lambda f: with_line(f, "1,2,north"), {}, "Line 6 .*'1,2,north'"),
    "long line": (lambda f: with_line(f, "1,2,5,north,True,3"), {}, "Line 6 "),
    "an empty cell too many": (lambda f: with_line(f, "1,234,5,True,2,"), {}, "'1,234,5,True,2,'"),
    "a line cut short at the end": (lambda f: csv(f) + "1.5,14", {}, "Line 42 "),
    "no header": (lambda f: csv(f, header=False), {}, "header looks like a row of data"),
    "two stray quotes": (
        lambda f: csv(f.assign(a="x")).replace(",x", ',"5', 1).replace(",x", ',x"', 1),
        {},
        r"data\.quote",
    ),
    "one stray quote": (lambda f: csv(f).replace("west", '"west', 1), {}, r"data\.quote"),
    "points for thousands": (lambda f: "x\ty\n950\t1\n1.200\t2\n3\t4\n", {}, r"'1\.200'.*two ways"),
    "commas for either": (lambda f: "x;y\n1,234;1\n5,678;2\n", {}, r"'1,234'.*two ways"),
    "a leading zero group": (
        lambda f: "x;y\n1;0.125\n2;1,5\n",
        {"decimal": ",", "thousands": "."},
        r"'0\.125'",
    ),
    "day or month": (lambda f: f.assign(t=["01/02/2026", "03/04/2026"] * 20), {}, "date_format"),
    "no such day": (
        lambda f: with_cell(
            f.assign(t=pd.date_range("2026", periods=40).astype(str)), "t", "2026-02-30"
        ),
        {},
        "'2026-02-30' in data row 7, which is not a date",
    ),
    "no weight": (lambda f: f.assign(w=0), {"weights": "w"}, "40 rows have weight 0"),
    "empty file": (lambda f: "", {}, "no header"),
    "header alone": (lambda f: f.head(0), {}, "no rows"),
    "one row": (lambda f: f.head(1), {}, "at least 2"),
    "negative weight": (
        lambda f: with_cell(f, "ads", -1),
        {"weights": "ads"},
        "row 7: a negative weight",
    ),
}


@pytest.mark.parametrize(("save", "data", "message"), REFUSED.values(), ids=REFUSED)
def test_a_doubtful_table_is_refused_by_cause(tmp_path, sales, save, data, message):
    with pytest.raises(InputError, match=message):
        table_study(tmp_path, save(sales), **data)["coefficients"]


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.xls"])
def test_a_file_that_is_not_its_format_is_refused(tmp_path, sales, name):
    with pytest.raises(InputError, match=name):
        table_study(tmp_path, csv(sales), name)["coefficients"]


@pytest.mark.slow
def test_every_problem_is_named_at_once_with_a_command_that_works(tmp_path, sales):
    messy = with_cell(with_cell(sales, "ads", "twelve"), "price", "-inf", 9)
    messy["day"] = ["01/02/2026", "03/04/2026"] * 20
    workflow = Workflow(tmp_path)
    (tmp_path / "my t.csv").write_text(with_line(messy, "1,2"))
    output = workflow.ridgelab("run", "my t.csv", "--target", "y", "ridge", ok=False)
    assert "my t.csv has 4 problems" in output
    (command,) = re.findall(r"^  ridgelab (run .*)$", output, re.MULTILINE)
    assert "values (1 in 'price', 1 in 'ads')" in workflow.ridgelab(*shlex.split(command))


def test_a_spreadsheets_errors_and_uncalculated_formulas_are_named(tmp_path, sales):
    def spoil(_, sheet):
        sheet["A3"], sheet["B5"] = "#DIV/0!", "=A5*2"

    study = table_study(
        tmp_path, edited_workbook(sales, spoil), "t.xlsx", CONFIG, on_missing="drop"
    )
    np.testing.assert_allclose(coefficients_at(study, 1), expected(sales.drop([1, 3])), rtol=1e-9)
    said = " ".join(study["data_notes"].text)
    assert "an error count as missing: A3." in said and "calculated count as missing: B5." in said


def test_a_sheet_too_sparse_to_hold_is_refused(tmp_path, sales):
    far = edited_workbook(sales, lambda _, sheet: sheet.cell(1_000_000, 16_000, "x"))
    with pytest.raises(InputError, match="spans 1,000,000 rows"):
        table_study(tmp_path, far, "t.xlsx")["model"]


def test_a_zip_of_two_tables_is_refused(tmp_path, sales):
    with pytest.raises(InputError, match=r"'data/t\.csv', 'u\.csv'"):
        table_study(tmp_path, zipped(csv(sales), "u.csv"), "t.zip")["model"]


def test_too_many_columns_are_refused(tmp_path):
    with pytest.raises(InputError, match="50,001 columns; the limit is 50,000"):
        table_study(tmp_path, "y" + ",x" * 50_000 + ("\n1" + ",2" * 50_000) * 3)["coefficients"]


def test_a_named_pandas_index_stays_in_the_fit_with_a_warning(tmp_path, sales):
    saved = sales.set_index(["ads", "region"]).to_parquet()
    study = table_study(tmp_path, saved, "t.parquet", CONFIG, drop=["region"])
    assert "ads" in coefficients_at(study, 1)
    warning = study["data_notes"].query("level == 'warning'").text.item()
    assert warning.startswith("Column 'ads' was saved as pandas' index. It stays in the fit")


def test_float32_is_fitted_in_double_precision(tmp_path, sales):
    single = sales.astype({"price": "float32", "ads": "float32", "y": "float32"})
    study = table_study(tmp_path, single.to_parquet(), "t.parquet", CONFIG)
    double = single.astype({"price": float, "ads": float, "y": float})
    np.testing.assert_allclose(coefficients_at(study, 1), expected(double), rtol=1e-11)


def test_later_blocks_are_read_like_the_first(tmp_path, sales, monkeypatch):
    for module in ("reading.typed", "numerics.rows"):
        monkeypatch.setattr(f"ridgelab.{module}.block_rows", lambda _: 7)
    late = sales.sort_values("region", ascending=False, ignore_index=True)
    late.loc[:9, "price"] = np.nan
    study = table_study(tmp_path, late.to_parquet(), "t.parquet", CONFIG, on_missing="drop")
    np.testing.assert_allclose(coefficients_at(study, 1), expected(late.dropna()), rtol=1e-9)
    with pytest.raises(InputError, match="'ads' has 'x' in data row 31"):
        table_study(tmp_path, with_cell(sales, "ads", "x", 30))["coefficients"]


def test_a_late_cell_settles_the_whole_column(tmp_path):
    rows = ["1,234;01/02/2020;1", "2,345;03/02/2020;2"] * 150_000
    study = table_study(tmp_path, "\n".join(["x;day;y", *rows, "0,5;13/02/2020;0"]))
    stored = np.hstack(list(study.dataset().rows))
    assert stored[0, :2].tolist() == [1.234, 2.345] and stored[1, 1] - stored[1, 0] == 2 * 86_400
