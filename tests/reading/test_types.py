"""One table gives the same model from every format, and one row of it the same prediction."""

import json
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

from helpers import table_study
from ridgelab import load_model
from ridgelab.cli.predict import predict

ROWS = 200
ZONE = "America/New_York"


def drawn(seed):
    """Return a table with a column of each type, all of which bear on the target."""
    random = np.random.default_rng(seed)
    days = random.integers(-3000, 15_000, ROWS)
    minutes = random.integers(24 * 60, size=ROWS)
    hours = random.integers(365 * 24, size=ROWS)
    codes = random.integers(4, size=ROWS)
    table = pd.DataFrame(
        {
            "size": random.normal(size=ROWS).round(3),
            "label": random.choice(["café", "north east", "юг"], ROWS),
            "born": pd.Timestamp(0) + pd.to_timedelta(days, "D"),
            "opens": [(datetime(2000, 1, 1) + timedelta(minutes=int(m))).time() for m in minutes],
            "took": pd.to_timedelta(random.integers(100 * 60, size=ROWS), "min"),
            "sent": pd.Timestamp("2023", tz=ZONE) + pd.to_timedelta(hours, "h"),
            "code": pd.array(700_000_000_000_000_001 + codes, "Int64"),
        }
    )
    table.loc[[5, 50], ["born", "took", "code", "sent"]] = None
    signal = table["size"] + table.label.str.len() + days / 3000 + minutes / 300 + 2 * codes
    signal += table.took.dt.total_seconds().fillna(0) / 1e5 + 3 * (table.sent.dt.hour == 9)
    return table.assign(y=(signal + random.normal(size=ROWS)).round(3))


def as_texts(table, *names):
    """Write the types that a format lacks as its users do."""
    return table.assign(**{name: table[name].astype("string").astype(object) for name in names})


def by_readstat(write, **formats):
    def written(table, path):
        plain = as_texts(table, "sent", "code").assign(took=table.took.dt.total_seconds())
        if path.suffix == ".dta":
            plain["took"] *= 1000
        write(plain.replace({pd.NA: None}), str(path), variable_format=formats)

    return written


def by_excel(table, path):
    book = openpyxl.Workbook()
    book.active.append(list(table))
    for row in as_texts(table, "sent", "code").itertuples(index=False):
        book.active.append([None if pd.isna(cell) else cell for cell in row])
    book.save(path)


def by_weka(table, path):
    kinds = dict.fromkeys(table, "string") | {"size": "real", "y": "numeric"}
    kinds |= {"label": "{café,'north east',юг}", "born": 'date "dd.MM.yyyy"'}
    rows = as_texts(table, "sent", "code", "took").assign(born=table.born.dt.strftime("%d.%m.%Y"))
    lines = ["@relation t", *(f"@attribute\t'{name}' {kind}" for name, kind in kinds.items())]
    cells = rows.to_csv(index=False, header=False, na_rep="?", quotechar="'", quoting=2)
    path.write_text("\n".join([*lines, "@data", cells.replace("'?'", "?")]))


def as_stream(table, path):
    arrow = pa.table(table)
    with pa.ipc.new_stream(path, arrow.schema) as stream:
        stream.write(arrow)


def by_python(table, path):
    def plain(cell):
        return cell.isoformat() if hasattr(cell, "isoformat") else cell

    records = table.astype(object).map(plain, na_action="ignore")
    records["code"] = pd.Series(
        [None if pd.isna(c) else int(c) for c in table.code], table.index, object
    )
    rows = [
        {k: None if pd.isna(v) else v for k, v in row.items()} for row in records.to_dict("records")
    ]
    path.write_text("\n".join(map(json.dumps, rows)))


WRITERS = {
    "t.parquet": lambda table, path: table.to_parquet(path, index=False),
    "t.csv": lambda table, path: table.to_csv(path, index=False),
    "t.txt": lambda table, path: table.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "t.feather": lambda table, path: table.reset_index(drop=True).to_feather(path),
    "t.arrows": as_stream,
    "polars.arrow": lambda table, path: pl.from_pandas(table).write_ipc(path),
    "t.json": lambda table, path: table.to_json(path, orient="table", index=False),
    "t.jsonl": by_python,
    "t.xlsx": by_excel,
    "t.arff": by_weka,
    "t.sav": by_readstat(pyreadstat.write_sav, took="TIME10"),
    "t.dta": by_readstat(pyreadstat.write_dta, took="%tcHH:MM:SS"),
    "t.xpt": by_readstat(pyreadstat.write_xport, took="TIME10."),
}


def written(folder, table, name):
    folder.mkdir(exist_ok=True)
    WRITERS[name](table, folder / name)
    return folder / name


def model_of(folder, table, name):
    study = table_study(folder, written(folder, table, name), config={"ridge": {"select": 1}})
    return study.publish("tables/final_model.parquet")


@pytest.fixture(scope="module", params=[0, 1])
def clean(request, tmp_path_factory):
    table = drawn(request.param)
    folder = tmp_path_factory.mktemp("clean")
    return table, {name: model_of(folder / name, table, name) for name in ("t.parquet", "t.csv")}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_model(clean, tmp_path, name):
    table, models = clean
    expected = pd.read_parquet(models["t.parquet"]).set_index("feature").ridge
    assert {"took", "born:trend", "sent:hour=09", "opens:hours"} <= set(expected.index)
    assert expected.index.str.startswith("code=").sum() == 3
    found = pd.read_parquet(model_of(tmp_path, table, name)).set_index("feature").ridge
    pd.testing.assert_series_equal(found, expected, rtol=1e-7)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", WRITERS)
def test_one_row_in_any_format_and_zone_gives_the_same_prediction(clean, tmp_path, name):
    table, models = clean
    expected = load_model(models["t.parquet"]).predict(table)
    at_nine = (table.sent.dt.hour == 9).idxmax()
    for row in {table.took.idxmin(), table.took.idxmax(), at_nine}:
        one = table.loc[[row]].drop(columns="y" if name != "t.arff" else [])
        one["sent"] = one.sent.dt.tz_convert("Asia/Kolkata")
        for model in models.values():
            predict(model, written(tmp_path, one, name), tmp_path / "out.parquet", {})
            (found,) = pd.read_parquet(tmp_path / "out.parquet").prediction
            assert found == pytest.approx(expected[row], rel=1e-7)
