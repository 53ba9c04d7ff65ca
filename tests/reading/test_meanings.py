"""A value is read as its file means it, in training and in new rows."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from helpers import coefficients_at, table_study
from ridgelab import InputError, RidgeRegressor
from ridgelab.cli.predict import predict

EXACT = {"ridge": {"select": 1e-9, "lambdas": [0]}}
RANDOM = np.random.default_rng(3)
A, B, C = RANDOM.uniform(1, 9, (3, 60)).round(2)
PLANE = pd.DataFrame({"a": A, "b": B, "y": (2 * A + 3 * B).round(2)})


class Fitted:
    """A model of a file, which predicts the text of another."""

    def __init__(self, folder, table, name="t.csv", config=EXACT, **data):
        self.folder = folder
        self.study = table_study(folder, table, name, config, **data)
        self.path = self.study.publish("tables/final_model.parquet")
        self.slopes = pd.read_parquet(self.path).set_index("feature").ridge
        self.notes = " ".join(self.study["data_notes"].text)

    def __call__(self, new, name="new.csv", **spelling):
        if not hasattr(new, "exists"):
            (self.folder / name).write_text(new)
            new = self.folder / name
        self.said = predict(self.path, new, self.folder / "out.parquet", spelling)
        return pd.read_parquet(self.folder / "out.parquet").prediction.round(1).tolist()


def assert_plane(model, names=("a", "b")):
    assert model.study["diagnosis"].n_train[0] == 60
    assert model.slopes[list(names)].tolist() == pytest.approx([2, 3])


# Dates and times

FROM_1960 = (pd.date_range("2021", periods=60) - pd.Timestamp("1960")).days.to_numpy(float)
FROM_1582 = (FROM_1960 + 137_775) * 86_400
STORED = {
    "%tdDD/NN/CCYY": (pyreadstat.write_dta, FROM_1960, "2021-01-01", "2021-03-01"),
    "%-d": (pyreadstat.write_dta, FROM_1960, "2021-01-01", "2021-03-01"),
    "%tcDDmonCCYY_HH:MM": (pyreadstat.write_dta, FROM_1960 * 864e5, "2021-01-01", "2021-03-01"),
    "%tw": (pyreadstat.write_dta, 52 * 61.0 + np.arange(60), "2021-01-01", "2022-02-19"),
    "%tm": (pyreadstat.write_dta, 600.0 + np.arange(60), "2010-01-01", "2014-12-01"),
    "%tq": (pyreadstat.write_dta, np.arange(60.0) - 1, "1959-10-01", "1974-07-01"),
    "%th": (pyreadstat.write_dta, np.arange(60.0), "1960-01-01", "1989-07-01"),
    "MOYR8": (pyreadstat.write_sav, FROM_1582, "2021-01-01", "2021-03-01"),
    "MONYY7.": (pyreadstat.write_xport, FROM_1960, "2021-01-01", "2021-03-01"),
    "E8601DT19.": (pyreadstat.write_xport, FROM_1960 * 86_400, "2021-01-01", "2021-03-01"),
}


@pytest.mark.parametrize("shown_as", STORED)
def test_a_format_says_what_a_number_counts(tmp_path, shown_as):
    write, values, *ends = STORED[shown_as]
    path = tmp_path / f"t.{write.__name__.removeprefix('write_').replace('xport', 'xpt')}"
    write(PLANE.assign(t=values), str(path), variable_format={"t": shown_as})
    about = json.loads(pq.read_metadata(Fitted(tmp_path, path).path).metadata[b"ridgelab"])
    (trend,) = (each for each in about["columns"] if each.get("part") == "trend")
    days = (pd.to_datetime(ends) - pd.Timestamp(0)).days.to_numpy()
    assert trend["extent"] == pytest.approx(1970 + days / 365.2425, abs=1e-9)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("name", "keys"), [("date", {}), ("x", {}), ("x", {"dates": "x"})])
def test_the_dates_that_pandas_writes_to_json(tmp_path, name, keys):
    days = np.arange(-10, 1490, 25)
    table = pd.DataFrame({name: pd.Timestamp(0) + pd.to_timedelta(days, "D"), "y": days})
    epoch = {"date_format": "epoch", "date_unit": "ms"}
    model = Fitted(tmp_path, table.to_json(**epoch), "t.json", **keys)
    assert model(f"{name}\n1970-01-03\n1972-01-01") == [2, 730]
    assert model(table[:2].to_json(**epoch), "new.json") == [-10, 15]
    assert Fitted(tmp_path, table)(table[-1:].to_json(**epoch), "new.json") == [1465]


def test_an_instant_in_another_zone_is_read_on_the_training_clock(tmp_path):
    hours = pd.date_range("2024-01-08", periods=240, freq="h", tz="+01:00")
    model = Fitted(tmp_path, pd.DataFrame({"t": hours, "y": 10 + 20 * (hours.hour == 8)}))
    new = ["08:00:00+01:00", "07:00:00Z", "08:00:00", "02:00-0500", "08:00:00Z"]
    assert model("\n".join(["t", *(f"2024-01-17T{each}" for each in new)])) == [30] * 4 + [10]


def test_the_files_of_a_winter_and_a_summer_show_one_zone(tmp_path):
    (tmp_path / "in").mkdir()
    for month in ("01", "07"):
        hours = pd.date_range(f"2024-{month}-08", periods=240, freq="h", tz="Europe/Berlin")
        table = pd.DataFrame({"t": hours, "y": 10 + 20 * (hours.hour == 8)})
        table.to_csv(tmp_path / "in" / f"{month}.csv", index=False)
    assert Fitted(tmp_path, tmp_path / "in")("t\n2024-01-09T07:00Z\n2024-07-09T06:00Z") == [30, 30]


@pytest.mark.parametrize(
    ("name", "first", "last", "pattern"),
    [
        ("t", 1950, 1999, "%d/%m/%y"),
        ("t", 1931, 2008, "%d%b%y"),
        ("t", 2020, 2060, "%d/%m/%y"),
        ("maturity", 2046, 2060, "%d/%m/%y"),
        ("born", 1935, 1960, "%d/%m/%y"),
        ("t", 1950, 1999, "%y.%m.%d"),
    ],
)
def test_years_of_two_digits_stay_together(tmp_path, name, first, last, pattern):
    days = pd.date_range(f"{first}-01-20", f"{last}-01-20", periods=60).normalize()
    table = pd.DataFrame({name: days.strftime(pattern), "y": (days - days[0]).days})
    keys = {"date_format": pattern} if pattern.startswith("%y") else {}
    model = Fitted(tmp_path, table, **keys)
    for row in (0, 22, 59):
        assert model(f"{name}\n{table[name][row]}") == [table.y[row]]
    assert model(f"{name}\n{days[0]:%Y-%m-%d}") == [0]
    assert f"read as {first} to {last}" in model.notes


def test_a_short_year_in_a_new_row_is_near_the_training_rows(tmp_path):
    days = pd.date_range("1940-01-20", "1980-01-20", periods=60).normalize()
    model = Fitted(tmp_path, pd.DataFrame({"t": days, "y": (days - days[0]).days}))
    assert model("t\n21/01/40") == [1]


def test_a_hundred_years_of_two_digits_are_refused(tmp_path):
    table = pd.DataFrame({"t": [f"13/01/{year:02}" for year in range(100)], "y": range(100)})
    with pytest.raises(InputError, match="span a century"):
        Fitted(tmp_path, table)


def test_a_duration_is_read_in_any_spelling_and_may_be_the_target(tmp_path):
    took = pd.to_timedelta(np.arange(60) * 2 - 4, "h")
    model = Fitted(tmp_path, pd.DataFrame({"t": took, "y": np.arange(60) * 2 - 4}))
    spelt = [
        "30:00:00",
        '"1 day, 6:00:00"',
        "1 days 06:00:00",
        "P1DT6H",
        "PT108000S",
        "-1 days +23:00:00",
    ]
    assert model("\n".join(["t", *spelt])) == [30] * 5 + [-1]
    assert Fitted(tmp_path, pd.DataFrame({"x": np.arange(60) - 2.0, "y": took}))("x\n1") == [7200]


def test_a_number_does_not_pass_for_a_time_of_day(tmp_path):
    model = Fitted(tmp_path, PLANE.assign(t=[f"{8 + row // 6}:{row % 6}0" for row in range(60)]))
    with pytest.raises(InputError, match="'t' has plain numbers"):
        model("a,b,t\n1,1,0.5")


# Labels and numbers


def test_an_older_file_of_stata_is_in_the_encoding_that_is_given(tmp_path):
    sides = ["север", "юг", "запад"]
    stored = [side.encode("cp1251").decode("latin-1") for side in sides]
    table = pd.DataFrame({"side": stored * 20, "y": [10.0, 20, 30] * 20})
    table.to_stata(tmp_path / "t.dta", write_index=False, version=114)
    assert "ñåâåð" in Fitted(tmp_path, tmp_path / "t.dta").notes
    model = Fitted(tmp_path, tmp_path / "t.dta", encoding="cp1251")
    pd.DataFrame({"side": sides}).to_stata(tmp_path / "new.dta", version=118)
    assert model(tmp_path / "new.dta") == [10, 20, 30]


@pytest.mark.parametrize("first", [700_000_000_000_000_001, 18_000_000_000_000_000_001])
def test_long_codes_stay_apart_though_one_is_missing(tmp_path, first):
    rows = [{"code": first + row % 6, "y": 10 * (row % 6)} for row in range(60)]
    lines = "\n".join(map(json.dumps, [*rows, {"code": None, "y": 25}]))
    new = "\n".join(["code", *(str(first + place) for place in range(6))])
    for table, name in ((lines, "t.jsonl"), (pd.DataFrame(rows), "t.csv")):
        assert Fitted(tmp_path, table, name)(new) == [0, 10, 20, 30, 40, 50]


def test_a_code_that_was_stored_as_a_float_keeps_its_digits(tmp_path):
    table = pd.DataFrame({"code": [12_345_678_901.0, 12_345_678_902] * 30, "y": [1, 2] * 30})
    model = Fitted(tmp_path, table.to_parquet(), "t.parquet", categorical="code")
    assert "code=12345678902" in model.slopes and model("code\n12345678902") == [2]


def test_large_amounts_stay_numbers(tmp_path):
    amounts = RANDOM.integers(10**11, 10**18, 60)
    assert "amount" in Fitted(tmp_path, PLANE.assign(amount=amounts, gdp=amounts // 10**6)).slopes


@pytest.mark.parametrize(("zero", "form"), [(" $-   ", "${}"), ("$ -", "${}"), ("- €", "{} €")])
def test_an_accountants_dash_is_zero(tmp_path, zero, form):
    amounts = PLANE.y.where(A > 4, 0)
    table = PLANE.assign(y=[form.format(each) if each else zero for each in amounts])
    found, clean = (Fitted(tmp_path, each).slopes for each in (table, PLANE.assign(y=amounts)))
    pd.testing.assert_series_equal(found, clean)


@pytest.mark.parametrize("others", [1, 3])
def test_a_few_values_and_a_word_are_levels(tmp_path, others):
    grades = ["other"] * others + ["9", "10", "11", "12"] * 200
    table = pd.DataFrame({"grade": grades, "y": [7 * (grade == "11") for grade in grades]})
    assert Fitted(tmp_path, table)("grade\n11\n12") == [7, 0]


@pytest.mark.slow
def test_emoji_are_words(tmp_path):
    words = RANDOM.choice(["box", "came", "today", "the", "parcel", "it", "was"], (300, 5))
    faces = RANDOM.choice(["😀", "😡", "👍🏽"], 300)
    texts = [" ".join(own) + face for own, face in zip(words, faces, strict=True)]
    table = pd.DataFrame(
        {"text": texts, "y": np.where(faces == "😡", 1, 5) + RANDOM.normal(0, 0.1, 300)}
    )
    model = Fitted(tmp_path, table, config={"ridge": {"effects": "auto"}})
    assert model("text\nthe box came today 👍\nthe box came today😡") == pytest.approx(
        [5, 1], abs=0.2
    )


# Layouts

HEADERS = {
    "below": ("Made today\n\nTown,Town,Town,Town\na,b,y,y\n,,,quality\n", ("a", "b")),
    "both below": ("size,size,y,note\nwidth,height,,\n", ("size: width", "size: height")),
    "above": ("north,south,total,\nsize,size,y,note\n", ("size", "size (2)")),
}


@pytest.mark.parametrize(("header", "names"), HEADERS.values(), ids=HEADERS)
def test_another_row_of_the_header_tells_repeated_names_apart(tmp_path, header, names):
    text = header + PLANE.assign(quality=8).to_csv(index=False, header=False)
    model = Fitted(tmp_path, text)
    assert_plane(model, names)
    assert model(text) == pytest.approx(PLANE.y.tolist(), abs=0.06)
    assert model(header + "1,1,0,8") == [5]


RECORDS = {
    "a list within": lambda a, b: {"a": a, "b": b, "items": [{"a": 1, "b": 2}, {"a": 3, "b": 4}]},
    "only records within": lambda a, b: {"size": {"a": a}, "price": {"b": b}},
    "mixed objects": lambda a, b: {"a": a, "b": b, "more": [{"value": "red"}, {"value": a}]},
}


@pytest.mark.parametrize("suffix", ["json", "jsonl"])
@pytest.mark.parametrize("record", RECORDS.values(), ids=RECORDS)
def test_one_record_is_one_row(tmp_path, record, suffix):
    lines = [json.dumps(record(a, b) | {"y": y}) for a, b, y in PLANE.to_numpy().tolist()]
    model = Fitted(tmp_path, "\n".join(lines), "t.jsonl")
    assert len(model.slopes) == 3
    assert model(json.dumps(record(8, 5)), f"new.{suffix}") == [31]


def test_json_by_named_rows(tmp_path):
    named = PLANE.set_axis([f"shop{row}" for row in range(60)])
    model = Fitted(tmp_path, named.to_json(orient="index"), "t.json")
    assert_plane(model)
    for orient in ("index", "columns"):
        assert len(model(named[:1].to_json(orient=orient), "new.json")) == 1


def arff(first="", names=("a", "b", "y"), row="{a},{b},{y}", kind="numeric"):
    header = [first] if first else []
    header += [f"@ATTRIBUTE {name} {kind}" for name in names]
    rows = (row.format(**each, n=n % 9 + 1) for n, each in enumerate(PLANE.to_dict("records")))
    return "\n".join(["% made up", "@RELATION 'a plane'", *header, "@DATA", *rows])


ARFF = {
    "string": arff("@attribute name string", row="'item, {a}{b}',{a},{b},{y}"),
    "accents": arff("@attribute drink {café, thé}", row="café,{a},{b},{y}"),
    "date": arff("@attribute day date", row="2023-01-0{n}T00:00:00,{a},{b},{y}"),
    "quoted": arff(names=('"a"', "'b'", "'y'")),
    "sparse": arff("@attribute z real", row="{{1 {a}, 2 {b}, 3 {y}}}"),
    "tabs": arff(row="{a}\t{b}\t{y}"),
    "spaces": arff("@attribute 'it\\'s' {New York,Paris} % a town", row="New York, {a}, {b},{y},"),
    "weights": arff(row="{a},{b},{y},{{2}}"),
    "no relation": arff().replace("@RELATION", "%"),
    "integer": arff(kind="integer"),
    "Windows": "\ufeff" + arff().replace("\n", "\r\n"),
}


@pytest.mark.parametrize("text", ARFF.values(), ids=ARFF)
def test_arff(tmp_path, text):
    assert_plane(Fitted(tmp_path, text, "t.arff"))


def test_a_line_of_arff_with_a_cell_too_many_is_quoted(tmp_path):
    with pytest.raises(InputError, match=r"Line 67 \('1,2,8,9'\) of t.arff should have 3 cells"):
        Fitted(tmp_path, arff() + "\n1,2,8,9", "t.arff")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_byte_order_mark_overrules_the_training_files_encoding(tmp_path, encoding):
    table = PLANE.rename(columns={"a": "é"})
    model = Fitted(tmp_path, table.to_csv(index=False).encode("cp1252"), encoding="cp1252")
    (tmp_path / "new.txt").write_text("é\tb\n1\t1", encoding=encoding)
    assert model(tmp_path / "new.txt") == [5]


def test_utf_16_with_no_mark_is_refused_by_cause(tmp_path):
    with pytest.raises(InputError, match="UTF-16 with no byte-order mark"):
        Fitted(tmp_path, PLANE.to_csv().encode("utf-16-le"))


# LIBSVM

X = np.column_stack([A, B, C])
Y = X @ [1, 10, 100]


def test_an_index_0_is_the_first_column_of_an_array(tmp_path):
    dump_svmlight_file(X, Y, str(tmp_path / "t.svm"))
    model = Fitted(tmp_path, tmp_path / "t.svm")
    assert model("0 1:1", "new.svm") == [10] and "indices" not in model.said
    RidgeRegressor(1e-9).fit(*load_svmlight_file(tmp_path / "t.svm")).save(tmp_path / "m.parquet")
    model.path = tmp_path / "m.parquet"
    assert model(tmp_path / "t.svm") == pytest.approx(Y, abs=0.06)
    assert model("0 3:1", "new.svm") == [100] and "indices" not in model.said
    assert model("0 1:1", "new.svm") == [1] and "add 0:0" in model.said
    assert model("0 0:0 1:1", "new.svm") == [10]


def test_an_index_0_that_the_training_file_lacked_is_refused(tmp_path):
    dump_svmlight_file(X, Y, str(tmp_path / "t.svm"), zero_based=False)
    with pytest.raises(InputError, match="index 0, which the model lacks"):
        Fitted(tmp_path, tmp_path / "t.svm")("0 0:1 1:1", "new.svm")


def test_queries_can_be_split_by_and_are_named_if_they_are_not(tmp_path):
    path = tmp_path / "t.svm"
    dump_svmlight_file(X, Y, str(path), query_id=np.arange(60) // 4)
    model = Fitted(tmp_path, path)
    assert "'qid', because it names the queries" in model.notes
    assert model("0 1:1", "new.svm") == [10]
    grouped = Fitted(tmp_path, path, split="group", split_column="qid")
    assert grouped.study["scores"].scored_on[0] == "group_folds"


def test_a_column_that_one_part_lacks_is_0_there_and_a_part_may_be_packed(tmp_path):
    x = X * np.where(np.arange(60)[:, None] < 30, [1, 1, 0], [0, 1, 1])
    (folder := tmp_path / "parts").mkdir()
    dump_svmlight_file(x[:30], x[:30] @ [1, 10, 100], str(folder / "a.svm"))
    with pa.output_stream(folder / "b.svm.zst", compression="zstd") as file:
        dump_svmlight_file(x[30:], x[30:] @ [1, 10, 100], file)
    slopes = coefficients_at(table_study(tmp_path, folder, config=EXACT), 0)
    assert slopes[["x0", "x1", "x2"]].tolist() == pytest.approx([1, 10, 100])


# Where one side does not say what the other does


def test_a_short_date_of_arff_is_in_its_declared_order(tmp_path):
    rows = [f"{1 + row % 12:02}.06.20,{row % 12}" for row in range(60)]
    head = ["@attribute t date MM.dd.yy", "@attribute y real", "@data"]
    assert Fitted(tmp_path, "\n".join([*head, *rows]), "t.arff")("t\n2020-12-06") == [11]


def test_files_share_their_century_or_are_refused(tmp_path):
    def write(name, years):
        rows = (f"20/01/{year % 100},{year}" for year in years)
        (tmp_path / "in" / name).write_text("\n".join(["t,y", *rows]))

    (tmp_path / "in").mkdir()
    write("a.csv", range(1950, 1975))
    write("b.csv", range(1975, 1999))
    model = Fitted(tmp_path, tmp_path / "in")
    assert model("t\n20/01/55") == [1955] and "read as 1950 to 1998" in model.notes
    write("c.csv", range(1930, 1945))
    with pytest.raises(InputError, match=r"In c\.csv.*two digits"):
        Fitted(tmp_path, tmp_path / "in")


@pytest.mark.slow
def test_whole_days_are_the_same_as_text_and_as_durations(tmp_path):
    table = pd.DataFrame({"t": pd.to_timedelta(np.arange(60), "D"), "y": np.arange(60)})
    table[2:3].to_parquet(tmp_path / "new.parquet")
    for saved, name in ((table, "t.csv"), (table.to_parquet(), "t.parquet")):
        model = Fitted(tmp_path, saved, name)
        assert model(tmp_path / "new.parquet") == model("t\n2 days") == [2]
        assert model("t\n1 days 12:00:00") == [1.5]
    model("t\n2")
    assert "counted as seconds" in pd.read_parquet(model.folder / "out.parquet").note[0]


def test_a_zone_that_the_training_rows_do_not_settle_gets_a_note(tmp_path):
    hours = pd.date_range("2024-01-08", periods=240, freq="h")
    for zone, words in ((None, "has a zone"), ("+01:00", "moved an hour")):
        model = Fitted(tmp_path, pd.DataFrame({"t": hours.tz_localize(zone), "y": hours.hour}))
        model("t\n2024-01-09 08:00+02:00")
        assert words in pd.read_parquet(tmp_path / "out.parquet").note[0]


def test_long_numbers_that_are_round_or_signed(tmp_path):
    level = np.arange(60) % 6
    table = pd.DataFrame({"wei": level * 10**18, "code": -(7 * 10**17) - np.arange(60) % 5})
    slopes = Fitted(tmp_path, table.assign(runtime=(A * 3e10).astype(int) + 7, y=level)).slopes
    assert {"wei", "runtime"} <= set(slopes.index) and slopes.index.str.contains("code=").sum() == 4


def test_json_with_two_lists_is_refused_and_a_wrapper_is_no_record(tmp_path):
    records = PLANE.rename(columns={"a": "count"}).drop(columns="b").to_dict("records")
    with pytest.raises(InputError, match="both '2020' and '2021'"):
        Fitted(tmp_path, json.dumps({"2020": records[:20], "2021": records[20:]}), "t.json")
    model = Fitted(tmp_path, json.dumps(records), "t.json")
    assert len(model(json.dumps({"count": 2, "results": records[:2]}), "new.json")) == 2
