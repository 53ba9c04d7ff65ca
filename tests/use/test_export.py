"""Exported queries, run in real databases, and rating tables, applied as a reader would."""

import io
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

from helpers import ROOT, require, slow_but
from ridgelab import InputError, RidgeClassifier, RidgeRegressor, load_model

SIZE = 'si"ze; --'
TOWN = "the town's"
TOWNS = ["O'Hara", 'the "Old" one', "back\\slash", "Zürich", "NA", "=1+1"]


def rows_of(count, seed):
    random = np.random.default_rng(seed)
    seconds = random.integers(3 * 365 * 86400, size=count)
    table = pd.DataFrame(
        {
            SIZE: random.normal(size=count),
            "age": np.where(random.random(count) < 0.1, np.nan, random.uniform(0, 80, count)),
            TOWN: random.choice(TOWNS, count),
            "when": pd.Timestamp("2020-01-01") + pd.to_timedelta(seconds, "s"),
            "member": random.random(count) < 0.4,
            "rooms": random.integers(1, 6, count),
        }
    )
    eta = 0.3 * np.tanh(table[SIZE]) * (1 + 3 * (table[TOWN] == TOWNS[0]) + table.rooms / 2)
    eta += np.sin(table.age.fillna(20) / 12) / 2 + 0.3 * table.member + seconds / 1e8
    eta += np.cos(2 * np.pi * seconds / 86400 / 365.25) / 3 + (table.when.dt.day_of_week > 4) / 3
    return table, eta.to_numpy(), random


@cache
def fitted(kind):
    x, eta, random = rows_of(1500, seed=0)
    noisy = eta + random.normal(size=len(x)) / 5
    if kind == "line":
        return RidgeRegressor().fit(x, noisy)
    if kind == "log":
        return RidgeRegressor(effects="pairs", log_target=True).fit(x, np.exp(noisy))
    if kind == "ordered":
        pairs = [(SIZE, TOWN), (SIZE, "rooms"), (SIZE, "age")]
        model = RidgeRegressor(effects="pairs", pairs=pairs, increasing=[SIZE, "rooms"])
        return model.fit(x, noisy.clip(0))
    if kind == "counts":
        x["years"] = random.uniform(1, 3, len(x))
        model = RidgeRegressor(family="poisson", effects="curves", data={"exposure": "years"})
        return model.fit(x, random.poisson(x.years * np.exp(eta)))
    if kind == "levels":
        x["shop"] = [f"shop {each}" for each in random.integers(400, size=len(x))]
        y = noisy + x.shop.str[5:].astype(int) % 3
        return RidgeRegressor(effects="curves").fit(x, y)
    classes = ["it's low", "mid", "top"][: int(kind)]
    y = pd.qcut(noisy + random.normal(size=len(x)) / 3, len(classes), classes).astype(str)
    return RidgeClassifier(effects="curves").fit(x, y)


KINDS = ["line", "log", "ordered", "counts", "levels", "2", "3"]


def awkward_rows():
    new, _, _ = rows_of(200, seed=1)
    new = new.assign(years=np.linspace(0, 2, len(new)), shop=[f"shop {n * 3}" for n in new.index])
    new = new.astype({"member": "boolean", "rooms": "Int64"})
    for place, name in enumerate(new):
        new.loc[place, name] = None
    new.loc[10:14, TOWN] = ["a new town", " o'hara ", "", "N/A", "O'HARA."]
    new.loc[20:21, TOWN] = ["ZÜRICH", 'The   "old"  one']
    new.loc[15:16, SIZE] = [1e6, -50]
    new.loc[17:19, "when"] = pd.to_datetime(
        ["2024-02-29", "1969-12-31 23:00", "2030-06-01"], format="ISO8601"
    )
    return new


def in_duckdb(query, new_rows):
    return duckdb.connect().register("new_rows", new_rows).sql(query).df()


def in_sqlite(query, new_rows):
    with closing(sqlite3.connect(":memory:")) as database:
        new_rows.to_sql("new_rows", database, index=False)
        return pd.read_sql(query, database)


@pytest.fixture(scope="module")
def in_postgres():
    """Start a server that listens on a socket in its own folder, and nowhere else."""
    programs = [*Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), shutil.which("pg_ctl")]
    require(programs[0], "PostgreSQL is not installed")
    tools = Path(programs[0]).parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *words, text=None):
            options = {"user": user, "cwd": folder, "text": True, "input": text}
            return subprocess.check_output([tools / tool, *words], **options)

        def ask(query, new_rows):
            types = {"f": "float8", "i": "int", "b": "boolean", "M": "timestamp", "O": "text"}
            names = ('"{}"'.format(name.replace('"', '""')) for name in new_rows)
            kinds = (types[each.kind] for each in new_rows.dtypes)
            columns = ", ".join(map(" ".join, zip(names, kinds, strict=True)))
            script = f"create temp table new_rows ({columns}); copy new_rows from stdin csv;\n"
            script += f"{new_rows.to_csv(index=False, header=False)}\\.\n{query};"
            words = ["-h", folder, "-d", "postgres", "--csv", "-qXv", "ON_ERROR_STOP=1"]
            return pd.read_csv(io.StringIO(run("psql", *words, text=script)))

        run("initdb", "--no-sync", "-E", "UTF8", "--locale=C.UTF-8", "data")
        run("pg_ctl", "-D", "data", "-l", "log", "-o", f"-k {folder} -h ''", "start")
        yield ask
        run("pg_ctl", "-D", "data", "-m", "immediate", "stop")


def assert_agrees(kind, dialect, run, path):
    model = fitted(kind).model_
    new = awkward_rows()
    model.export(path, to="sql", dialect=dialect)
    found = run(path.read_text(), new)
    wanted = model.predictions(new).filter(regex="^(prediction|probability)")
    pd.testing.assert_frame_equal(found, wanted, check_dtype=False, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("kind", slow_but(["line", "log", "2"], KINDS))
def test_a_query_agrees_with_predict(tmp_path, kind):
    assert_agrees(kind, "duckdb", in_duckdb, tmp_path / "model.sql")
    assert_agrees(kind, "sqlite", in_sqlite, tmp_path / "model.sql")


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_query_agrees_with_predict_in_postgres(tmp_path, in_postgres, kind):
    assert_agrees(kind, "postgresql", in_postgres, tmp_path / "model.sql")


def test_sqlite_reads_a_table_of_texts_and_refuses_what_is_no_number(tmp_path):
    model = fitted("line")
    model.export(path := tmp_path / "model.sql", to="sql", dialect="sqlite")
    new = awkward_rows()
    texts = pd.read_csv(io.StringIO(new.to_csv(index=False)), dtype=str, keep_default_na=False)
    found = in_sqlite(path.read_text(), texts)
    np.testing.assert_allclose(found.prediction, model.predict(new), atol=1e-8)
    for name, cell in (("age", "12 years"), ("when", "31/01/2021")):
        with pytest.raises(Exception, match=f"in {name}: {cell}"):
            in_sqlite(path.read_text(), texts.assign(**{name: cell}))
    zoned = texts.assign(when="2021-01-31 08:00:00+02:00")
    with pytest.raises(Exception, match="without a zone in when"):
        in_sqlite(path.read_text(), zoned)
    with pytest.raises(Exception, match="no such column"):
        in_sqlite(path.read_text(), texts.drop(columns=TOWN))


def test_a_column_of_percentages_is_asked_for_as_fractions(tmp_path):
    x = pd.DataFrame(
        {"off": [f"{n % 31}%" for n in range(90)], "cost": [f"${n}" for n in range(90)]}
    )
    model = RidgeRegressor().fit(x, np.arange(90) % 31)
    said = model.export(tmp_path / "model.sql", to="sql")
    assert "'cost' must hold plain numbers. 'off' must hold fractions, such as 0.05 for 5%." in said
    plain = pd.DataFrame({"off": [0.05], "cost": [5]})
    found = in_duckdb((tmp_path / "model.sql").read_text(), plain)
    assert found.prediction.item() == pytest.approx(model.predict(x[5:6]).item())


def test_the_first_releases_model_is_exported(tmp_path):
    model = load_model(ROOT / "tests/stored/model_format_1.parquet")
    model.export(path := tmp_path / "model.sql", to="sql")
    new = pd.DataFrame({own.name: (own.levels or [1.5, 2.5])[:2] for own in model.saved.columns})
    np.testing.assert_allclose(in_duckdb(path.read_text(), new).prediction, model.predict(new))


def rated(table, new):
    """Look each row up in a rating table, and return its effects, which the base comes first in."""
    when = new.when.dt
    values = dict(new.items()) | {
        "when:trend": 1970 + (new.when - pd.Timestamp(0)).dt.days / 365.2425,
        "when:month": when.strftime("%b"),
        "when:weekday": when.strftime("%a"),
        "when:hour": when.strftime("%H"),
        "when:time of day": when.hour + when.minute / 60,
        "when:day of year": when.day_of_year + ((when.month > 2) & ~when.is_leap_year),
        "member": new.member.astype(float)
        if "member" in set(table.column[table.level.isna()])
        else new.member.astype(str).str.lower(),
    }
    table = table.reindex(columns=[*table.columns.union(["column_2"], sort=False)])
    name = "factor" if "factor" in table else "effect"

    def matches(rows, suffix):
        own = values[rows["column" + suffix].iloc[0]].to_numpy()[:, None]
        levels = rows["level" + suffix].to_numpy()
        if own.dtype.kind == "O":
            return (own == levels) | ((levels == "(any other)") & ~np.isin(own, levels))
        low, high = rows["from" + suffix].fillna(-np.inf), rows["to" + suffix].fillna(np.inf)
        is_within = (low.to_numpy() <= own) & (own < high.to_numpy())
        return np.where(levels == "(missing)", np.isnan(own), is_within)

    found = [np.full(len(new), table[name][0])]
    effects = table[~table.column.str.startswith("(")]
    for (_, second), rows in effects.groupby(["column", "column_2"], dropna=False):
        is_match = matches(rows, "") & (True if pd.isna(second) else matches(rows, "_2"))
        assert (is_match.sum(axis=1) == 1).all()
        found.append(is_match @ rows[name].to_numpy())
    return np.array(found)


@pytest.mark.parametrize(
    "kind", slow_but(["line", "log", "2"], ["line", "log", "ordered", "levels", "2"])
)
def test_a_rating_table_errs_by_as_much_as_it_says(tmp_path, kind):
    model = fitted(kind).model_
    said = model.export(path := tmp_path / "rates.xlsx", to="table")
    table = pd.read_excel(path, keep_default_na=False, na_values="", dtype={"level": object})
    new, _, random = rows_of(2000, seed=2)
    new["shop"] = [f"shop {each}" for each in random.integers(450, size=len(new))]
    new[SIZE] = new[SIZE].clip(-2.9, 2.9)  # as in training
    parts = rated(table, new)
    exact = model.linear_predictor(new)
    if kind == "log":
        exact = np.log(model.predict(new))
    errors = (np.log(parts) if "factor" in table else parts).sum(axis=0) - exact
    if "(floor)" in set(table.column):
        errors = parts.sum(axis=0).clip(0) - exact
    usual, most = (float(each.split()[0].rstrip("%,.")) for each in said.split("about ")[1:])
    if "factor" in table:
        usual, most = np.log1p([usual / 100, most / 100])
    assert 0.6 * usual < np.sqrt(np.mean(errors**2)) < 1.25 * usual < 0.08 * exact.std()
    assert np.abs(errors).max() < most
    assert said.endswith(table.set_index("column").note["(banding)"])


@pytest.mark.parametrize("sign", [1, -1])
def test_so_it_does_on_a_column_with_a_long_tail(tmp_path, sign):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"amount": sign * random.lognormal(sigma=1.5, size=8000)})
    model = RidgeRegressor().fit(x, x.amount + random.normal(size=len(x))).model_
    said = model.export(path := tmp_path / "rates.csv", to="table")
    table = pd.read_csv(path)
    bands = table[(table.column == "amount") & table.level.isna()]
    effects = bands.effect.to_numpy()[np.searchsorted(bands["to"].iloc[:-1], x.amount, "right")]
    errors = table.effect[0] + effects - model.predict(x)
    usual = float(said.split("about ")[1].split(",")[0])
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(usual, rel=0.15)


@pytest.mark.slow
def test_text_is_refused_by_name_and_no_data_is_replaced(tmp_path):
    x, eta, random = rows_of(300, seed=0)
    x["review"] = [" ".join(random.choice(["good", "bad", "so", "it", "is"], 9)) for _ in eta]
    model = RidgeRegressor(effects="curves", data={"text": ["review"]}).fit(x, eta)
    with pytest.raises(InputError, match=r"text in 'review'\. Fit it again with effects='pairs'"):
        model.export(tmp_path / "model.sql", to="sql")
    model.model_.saved.about["file"] = "my rows.csv"
    with pytest.raises(
        InputError, match=r"fit 'my rows\.csv' --target y --drop review --effects pairs"
    ):
        model.export(tmp_path / "model.sql", to="sql")
    x.to_csv(path := tmp_path / "rows.csv", index=False)
    for to in ("sql", "table"):
        with pytest.raises(InputError, match=r"rows\.csv"):
            fitted("line").export(path, to=to)
    assert len(pd.read_csv(path)) == 300
