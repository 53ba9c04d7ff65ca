"""Every format gives the fit of the same table in CSV, and a new one is one file."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import uuid
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

import ridgelab
from helpers import ROOT, coefficients_at, table_study
from ridgelab import InputError
from ridgelab.cli.predict import predict

CONFIG = {"ridge": {"lambdas": [1]}}
REGIONS = {1: "north", 2: "south", 3: "west"}


def fit(folder, table, name="t.csv", **data):
    return coefficients_at(table_study(folder, table, name, CONFIG, **data), 1)


def zstd(frame, path):
    with pa.output_stream(path, compression="zstd") as file:
        file.write(frame.to_csv(index=False).encode())


def arff(frame, path):
    lines = ["% Sales", "@relation sales", "@attribute price real", "@attribute 'ads' numeric"]
    lines += ["@attribute region {north,south,west}", "@attribute y real", "@data"]
    path.write_text("\n".join([*lines, frame.to_csv(index=False, header=False)]))


def by_polars(frame, path):
    pl.from_pandas(frame).with_columns(pl.col("region").cast(pl.Categorical)).write_ipc(path)


def wrapped(frame, path):
    path.write_text(json.dumps({"count": len(frame), "results": frame.to_dict("records")}))


def coded(frame):
    return frame.assign(region=frame.region.map({name: code for code, name in REGIONS.items()}))


def labelled(write):
    return lambda frame, path: write(
        coded(frame), str(path), variable_value_labels={"region": REGIONS}
    )


WRITERS = {
    "t.feather": pd.DataFrame.to_feather,
    "t.arrow": by_polars,
    "rows.json": lambda frame, path: path.write_text(
        json.dumps([list(frame), *frame.to_numpy().tolist()])
    ),
    "t.parq": pd.DataFrame.to_parquet,
    "t.parquet.gzip": lambda frame, path: frame.to_parquet(path, compression="gzip"),
    "t.csv.zst": zstd,
    "t.tab": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "t.arff": arff,
    "t.dta": labelled(pyreadstat.write_dta),
    "t.sav": labelled(pyreadstat.write_sav),
    "t.xpt": lambda frame, path: pyreadstat.write_xport(frame, str(path)),
    "t.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "t.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lines.json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "wrapped.json": wrapped,
    "lists.json": lambda frame, path: path.write_text(json.dumps(frame.to_dict("list"))),
} | {
    f"{orient}.json": lambda frame, path: frame.to_json(path, orient=path.stem)
    for orient in ("records", "columns", "index", "split", "table")
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_gives_the_fit_of_csv(tmp_path, sales, name):
    sales = sales.drop(columns="promo")
    WRITERS[name](sales, tmp_path / name)
    pd.testing.assert_series_equal(fit(tmp_path, tmp_path / name), fit(tmp_path, sales), rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "kind"),
    [("t.dta", "Stata"), ("t.json", "JSON"), ("t.feather", "Feather"), ("t.rds", "object of R")],
)
def test_a_file_that_cannot_be_read_is_named_with_its_format(tmp_path, sales, name, kind):
    with pytest.raises(InputError, match=f"{name} .*{kind}"):
        fit(tmp_path, sales, name)


def test_missing_codes_are_gaps_and_a_scale_stays_a_number(tmp_path, sales):
    plain = sales[["price", "region", "y"]].assign(mood=np.resize([1.0, 2, 3, 4, 5], 40))
    saved = coded(plain)
    saved.loc[7, "price"] = 99
    pyreadstat.write_sav(
        saved,
        str(tmp_path / "t.sav"),
        variable_value_labels={"region": REGIONS, "mood": {1: "bad", 5: "good"}},
        missing_ranges={"price": [99]},
    )
    with_gap = plain.assign(price=plain.price.drop(7))
    pd.testing.assert_series_equal(fit(tmp_path, tmp_path / "t.sav"), fit(tmp_path, with_gap))
    assert "region" in fit(tmp_path, tmp_path / "t.sav", numeric="region")
    assert "mood" in fit(tmp_path, tmp_path / "t.sav", target="region")

    # New rows that happen to have only labelled codes are still read as the training rows were.
    model = table_study(tmp_path, tmp_path / "t.sav").publish("tables/final_model.parquet")
    labels = {"region": REGIONS, "mood": {1: "bad", 5: "good"}}
    pyreadstat.write_sav(saved[:1], str(tmp_path / "new.sav"), variable_value_labels=labels)
    plain[:1].to_csv(tmp_path / "new.csv", index=False)
    for kind in ("sav", "csv"):
        predict(model, tmp_path / f"new.{kind}", tmp_path / f"{kind}.csv", {})
    assert (tmp_path / "sav.csv").read_text() == (tmp_path / "csv.csv").read_text()


def test_a_number_that_is_labelled_as_no_answer_is_named(tmp_path, sales):
    table = sales[["price", "y"]].assign(children=[8, *np.resize(range(7), 39)])
    labels = {"children": {8: "Don't know"}}
    pyreadstat.write_dta(table, str(tmp_path / "t.dta"), variable_value_labels=labels)
    notes = table_study(tmp_path, tmp_path / "t.dta")["data_notes"].set_index("code").text
    assert "add 'children=8' to data.missing" in notes["labelled_gaps"]
    mended = table_study(tmp_path, tmp_path / "t.dta", config=CONFIG, missing="children=8")
    with_gap = table.assign(children=table.children[1:])
    pd.testing.assert_series_equal(coefficients_at(mended, 1), fit(tmp_path, with_gap))
    assert "labelled_gaps" not in set(mended["data_notes"].code)


@pytest.mark.parametrize("corner", [(0, 0), (2, 3)])
def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path, sales, corner):
    ordered = sales.sort_values(["region", "promo"])[["region", "promo", "price", "ads", "y"]]
    indexed = ordered.set_index(["region", "promo", "price"])
    indexed.to_excel(tmp_path / "t.xlsx", startrow=corner[0], startcol=corner[1])
    assert openpyxl.load_workbook(tmp_path / "t.xlsx").active.merged_cells.ranges
    pd.testing.assert_series_equal(fit(tmp_path, tmp_path / "t.xlsx"), fit(tmp_path, ordered))


def with_results(frame, results):
    """Return a workbook whose first cells of y are formulas, stored as XlsxWriter does."""
    buffer = io.BytesIO()
    formulas = frame.astype({"y": object})
    formulas.loc[: len(results) - 1, "y"] = "=1-1"
    formulas.to_excel(buffer, index=False, startrow=1, startcol=1)
    changed = io.BytesIO()
    with zipfile.ZipFile(buffer) as old, zipfile.ZipFile(changed, "w") as new:
        for name in old.namelist():
            text = old.read(name).decode().replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
            for result in results:
                text = text.replace("</f><v></v>", f"</f><v>{result}</v>", 1)
            new.writestr(name, text)
    return changed.getvalue()


def test_formulas_whose_results_are_all_a_placeholder_are_missing(tmp_path, sales):
    study = table_study(tmp_path, with_results(sales, [0, 0, 0]), "t.xlsx", CONFIG)
    pd.testing.assert_series_equal(coefficients_at(study, 1), fit(tmp_path, sales[3:]))
    assert "never calculated count as missing: F3, F4, F5." in " ".join(study["data_notes"].text)

    sales.loc[:1, "y"] = [0, 7]
    calculated = fit(tmp_path, with_results(sales, [0, 7]), "t.xlsx")
    pd.testing.assert_series_equal(calculated, fit(tmp_path, sales))


def test_bins_and_uuids_are_levels(tmp_path, sales):
    x = pd.DataFrame({"band": pd.cut(sales.price, [0, 3, 6, 9]), "ads": sales.ads})
    as_text = x.astype({"band": str})
    model = ridgelab.RidgeRegressor().fit(x, sales.y)
    expected = ridgelab.RidgeRegressor().fit(as_text, sales.y).predict(as_text)
    np.testing.assert_allclose(model.predict(x), expected)
    np.testing.assert_allclose(model.predict(as_text), expected)

    shops = [uuid.UUID(int=row % 8) for row in range(40)]
    table = pa.Table.from_pandas(sales).append_column(
        "shop", pa.array([shop.bytes for shop in shops], pa.uuid())
    )
    pq.write_table(table, tmp_path / "t.parquet")
    keys = {"split": "group", "split_column": "shop", "test_fraction": 0.25}
    pd.testing.assert_series_equal(
        fit(tmp_path, tmp_path / "t.parquet", **keys),
        fit(tmp_path, sales.assign(shop=list(map(str, shops))), **keys),
    )


def test_compressed_text_in_another_encoding_is_refused_by_cause(tmp_path, sales):
    packed = gzip.compress(sales.rename(columns={"ads": "é"}).to_csv().encode("cp1252"))
    with pytest.raises(InputError, match=r"byte 0xe9.*--encoding.* cp1252 for .* cp1251 for"):
        fit(tmp_path, packed, "t.csv.gz")


MADE_UP = '''"""Rows of two numbers with a tilde between them."""

from contextlib import contextmanager

import pandas as pd

from ridgelab.reading.typed import from_frame

SUFFIXES = (".tilde",)


@contextmanager
def open_table(source, request):
    yield from_frame(pd.read_csv(source.path, sep="~", names=["x", "y"]))
'''

TRY_IT = """
import sys
from pathlib import Path
from ridgelab.reading import folders
assert len(folders.find("in").shards) == 2
assert not {"numpy", "pandas", "pyarrow"} & set(sys.modules)

from ridgelab.config.schema import Dialect, Roles
from ridgelab.reading.columns import scan
from ridgelab.workflow.fingerprint import closure
assert "tilde.py" in {path.name for path in closure(Path(scan.__file__))}
for shard in folders.find("in").shards:
    _, (_, matrix) = scan.read(shard, Dialect(), Roles(target="y"))
    print(matrix[:2].tolist())
"""


@pytest.mark.slow
def test_a_new_format_is_one_file_which_folders_read_too(tmp_path):
    package = shutil.copytree(ROOT / "workflow" / "ridgelab", tmp_path / "code" / "ridgelab")
    (package / "reading" / "formats" / "tilde.py").write_text(MADE_UP)
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.csv").write_text("x,y\n1,2\n")
    (tmp_path / "in" / "b.tilde").write_text("3~4\n5~6\n")
    environment = os.environ | {"PYTHONPATH": str(package.parent)}
    printed = subprocess.check_output(
        [sys.executable, "-c", TRY_IT], cwd=tmp_path, env=environment, text=True
    )
    assert printed.splitlines() == ["[[1.0], [2.0]]", "[[3.0, 5.0], [4.0, 6.0]]"]
