"""What becomes of gaps, levels, dates and IDs, and what the user is told of it."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from helpers import coefficients_at, table_study
from ridgelab.numerics.rows import TEST, stack
from ridgelab.reading.columns import dates


def design_of(study):
    """Return the features and the target as they are fitted, and which rows are test rows."""
    data = study.dataset()
    rows = stack(list(data))
    return pd.DataFrame(rows.values, columns=[*data.design.features, "y"]), rows.parts == TEST


def warnings_of(study):
    return " ".join(study["data_notes"].query("level == 'warning'").text)


def test_incomplete_rows_are_dropped_only_on_request_and_counted(tmp_path, sales):
    gaps = sales.astype({"ads": object})
    gaps.loc[1, "ads"], gaps.loc[9, "region"] = "?", None
    assert design_of(table_study(tmp_path, gaps))[0].y.tolist() == sales.y.tolist()
    study = table_study(tmp_path, gaps, on_missing="drop")
    assert design_of(study)[0].y.tolist() == sales.y.drop([1, 9]).tolist()
    assert (
        warnings_of(study) == "Dropped 2 of 40 rows for missing values (1 in 'ads', 1 in 'region')."
    )


def test_gaps_are_filled_from_the_training_rows_alone(tmp_path, sales):
    sales.loc[::4, "ads"] = sales.loc[1, "price"] = sales.loc[2, "y"] = np.nan
    study = table_study(tmp_path, sales, test_fraction=0.3)
    (x, tested), sales = design_of(study), sales.drop(2).reset_index(drop=True)
    for name in ("ads", "price"):
        np.testing.assert_allclose(x[name], sales[name].fillna(sales[name][~tested].mean()))
    assert x["ads:missing"].tolist() == sales.ads.isna().tolist() and "price:missing" not in x
    assert "Dropped 1 of 40 rows for missing values (1 in 'y'). Filled" in warnings_of(study)
    assert len(design_of(table_study(tmp_path, sales, on_missing="drop"))[0]) == 28


def test_na_is_a_level_unless_the_config_says_otherwise(tmp_path, sales):
    sales["pool"] = ["NA", "NA", "NA", "yes", "no"] * 8
    x, _ = design_of(table_study(tmp_path, sales))
    assert len(x) == 40 and x[["pool=no", "pool=yes"]].sum().tolist() == [8, 8]
    assert len(design_of(table_study(tmp_path, sales, on_missing="drop"))[0]) == 16
    assert "pool:missing" in design_of(table_study(tmp_path, sales, missing=["NA"]))[0]


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_code_is_named_and_then_matches_by_value(tmp_path, sales, kind):
    sales.loc[[3, 8, 20], "price"] = -999.9
    saved = sales.astype({"price": "float32"}).to_parquet()
    if kind == "csv":
        saved = sales.to_csv(index=False).replace("-999.9", "-999.90", 1)
    assert "-999.9 stands far outside" in warnings_of(table_study(tmp_path, saved, f"t.{kind}"))
    study = table_study(tmp_path, saved, f"t.{kind}", missing=[-999.9], on_missing="drop")
    assert design_of(study)[0].y.tolist() == sales.y.drop([3, 8, 20]).tolist()


@pytest.mark.parametrize(
    ("ordinary", "codes"),
    [([1, 2, 3], [99]), ([0, 1], [-9]), (range(18, 50), [998, 999]), (range(12), [-9, -8])],
)
def test_codes_among_few_values_and_in_pairs_are_named(tmp_path, sales, ordinary, codes):
    sales["answer"] = [*np.resize(ordinary, 34), *np.resize(codes, 6)]
    said = warnings_of(table_study(tmp_path, sales))
    assert all(f"--missing {code} " in said for code in codes)


def test_summary_rows_are_told_from_levels_and_names(tmp_path, sales):
    named = sales[["region", "price", "ads", "y"]]
    figures = named.iloc[:, 1:].agg(["mean", "std"]).round(2).assign(region=["Mean", "SD"])
    assert len(design_of(table_study(tmp_path, pd.concat([named, figures])))[0]) == 40
    named.loc[0, "region"], named.loc[39, "region"] = "Max", "Average"
    assert len(design_of(table_study(tmp_path, named))[0]) == 40


def test_totals_within_the_table_are_named(tmp_path, sales):
    sums = sales[["price", "ads", "y"]].sum().to_frame().T.assign(region="all", promo=True)
    first = pd.concat([sums, sales])[sales.columns]
    assert "largest value in 'price', 'ads', 'y' is the sum" in warnings_of(
        table_study(tmp_path, first)
    )
    sales.loc[[9, 19], "region"] = "East Total"
    assert "totals: 'East Total' in 'region'" in warnings_of(table_study(tmp_path, sales))


def test_durations_weeks_and_amounts_to_date(tmp_path):
    seconds, mondays = 3000 + 37 * np.arange(30), pd.date_range("2020-11-02", periods=30, freq="7D")
    frame = pd.DataFrame(
        {
            "run": [
                f"{s // 3600}:{s // 60 % 60:02}:{s % 60:02}".removeprefix("0:") for s in seconds
            ],
            "week": mondays.strftime("%G-W%V"),
            "Spend to date": 40_000 + seconds**2 % 997,
            "y": np.arange(30) % 4,
        }
    )
    x, _ = design_of(table_study(tmp_path, frame))
    np.testing.assert_allclose(x["run:hours"], seconds / 3600)
    np.testing.assert_allclose(
        x["week:trend"], 1970 + (mondays - pd.Timestamp(0)).days / 365.2425, rtol=1e-14
    )
    assert x["Spend to date"].tolist() == frame["Spend to date"].tolist()


def test_ordinary_numbers_raise_no_suspicion(tmp_path):
    random = np.random.default_rng(0)
    skewed = np.exp(2 * random.normal(size=300)).round()
    zeros = np.where(random.random(300) < 0.5, 0, random.integers(200, 900, 300))
    frame = pd.DataFrame(
        {"a": skewed, "b": zeros, "c": random.integers(-1, 9, 300), "y": random.random(300)}
    )
    assert warnings_of(table_study(tmp_path, frame)) == ""


def test_a_test_row_with_a_lone_or_new_level_gets_the_average_effect(tmp_path, sales):
    sales["train"] = np.arange(40) < 36
    sales.loc[[0, 36], "region"], sales.loc[37, "region"] = "wset", "abroad"
    study = table_study(tmp_path, sales, split="flag", split_column="train")
    x, tested = design_of(study)
    dummies = x.filter(like="region=")
    np.testing.assert_allclose(dummies.loc[[36, 37]], [dummies[~tested].mean()] * 2)
    assert dummies["region=wset"][0] == 1 and "'wset' in 'region'" in warnings_of(study)


def test_rare_levels_shrink_more_unless_they_are_kept(tmp_path):
    random = np.random.default_rng(1)
    kind = ["a"] * 3 + ["b"] * 300 + ["c"] * 97
    frame = pd.DataFrame({"x": random.normal(size=400), "kind": kind, "y": random.normal(size=400)})
    for keys, names, scaled in (({}, "ac", False), ({"rare_levels": "keep"}, "bc", True)):
        features = table_study(tmp_path, frame, **keys)["features"].set_index("feature")
        assert features.index.tolist() == ["x", *(f"kind={name}" for name in names)]
        assert (features.scale.iloc[1:] != 1).tolist() == [scaled] * 2


def test_many_levels_keep_the_commonest(tmp_path):
    codes = [f"z{k % 1001}" for k in range(2500)]
    frame = pd.DataFrame({"zip": codes, "y": np.arange(2500) % 7})
    assert len(table_study(tmp_path, frame).dataset().design.features) == 199
    assert len(table_study(tmp_path, frame, categorical="zip").dataset().design.features) == 999


@pytest.mark.parametrize(
    "levels",
    [
        ["1-1.5l", "<1l", ">2l"],
        ["1", "2", "3", "4+"],
        ["2br", "3br"],
        ["1", "1-", "2", "2-"],
        ["2007-08", "2008-09", "2009-10"],
        ["2010-11", "2012-13", "2013-14"],
    ],
)
def test_levels_that_resemble_numbers_or_dates(tmp_path, sales, levels):
    study = table_study(tmp_path, sales.assign(kind=np.resize(levels, 40)))
    assert study.dataset().design.columns[-1].levels == sorted(levels)


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d %H:%M",
        "%d/%m/%Y %H:%M:%S",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H.%M",
        "%a, %d %B %Y %H:%M",
        "%b %d, %Y %H:%M",
        "%Y-%m-%dT%H:%M:%S+02:00",
        "%Y%m%dT%H%M%S",
        "%a %b %e %H:%M:%S %Y",
        "%m/%d/%Y %I:%M %p GMT+1",
        "%Y-%m-%d %H:%M EST",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_dates_become_a_trend_and_a_calendar(tmp_path, pattern):
    when = pd.Timestamp("2019-12-30") + pd.to_timedelta(np.arange(400) * 41, "h")
    y = (
        (when - when[0]).days / 100
        + 3 * (when.month == 7)
        - 2 * (when.day_of_week == 5)
        + (when.hour == 9)
    )
    x, _ = design_of(table_study(tmp_path, pd.DataFrame({"t": when.strftime(pattern), "y": y})))
    assert x.shape[1] == 1 + 11 + 6 + 23 + 1
    np.testing.assert_allclose(np.diff(x["t:trend"]), 41 / 24 / 365.2425)
    marks = x[["t:month=Jul", "t:weekday=Sat", "t:hour=09"]].T.to_numpy()
    np.testing.assert_array_equal(marks, [when.month == 7, when.day_of_week == 5, when.hour == 9])


def test_dates_of_every_type_agree(tmp_path):
    days = pd.date_range("2021-01-01", periods=30, freq="MS")
    frame = pd.DataFrame(
        {
            "period": days.to_period("M"),
            "zoned": days.tz_localize("+02:00"),
            "months": days.strftime("%b-%y"),
            "open": days.strftime("%d/%m/%Y"),
            "digits": days.strftime("%Y%m%d").astype(int),
            "date": (days - pd.Timestamp("1899-12-30")).days,
            "y": np.arange(30) % 4,
        }
    )
    study = table_study(
        tmp_path, frame.to_parquet(), "t.parquet", date_format="%d/%m/%Y", dates="digits"
    )
    x = design_of(study)[0].drop(columns="y")
    years = 1970 + (days - pd.Timestamp(0)).days.to_numpy() / 365.2425
    assert x.shape == (30, 6)
    np.testing.assert_allclose(x, years[:, None].repeat(6, axis=1), rtol=1e-14)


def test_a_time_zone_orders_rows_but_leaves_their_clock():
    text = pa.array(["2024-03-01 23:30-05:30", "2024-02-29 24:00", "2023-02-29"])
    local, utc = (dates.seconds(text, dates.DAY_FIRST, each) for each in (False, True))
    assert utc[0] == pd.Timestamp(text[0].as_py()).timestamp() == local[0] + 5.5 * 3600
    assert local[1] == pd.Timestamp("2024-03-01").timestamp() and np.isnan(local[2])


def test_the_columns_table_accounts_for_each_column(tmp_path, sales):
    extra = {
        "shop": np.arange(40),
        "ref_id": np.arange(40) * 37 % 101,
        "text": "sold for " + sales.y.astype(str) + " and so on",
    }
    study = table_study(tmp_path, sales.assign(blank=None, **extra), drop="promo", id="shop")
    table = study["columns"].set_index("column")
    assert table.role.tolist() == [
        *["predictor"] * 3,
        "left out",
        "target",
        "left out",
        "ID",
        "predictor",
        "left out",
    ]
    assert table.features.sum() == study["diagnosis"].p[0]
    assert table.what[["blank", "text"]].tolist() == ["it is empty", "it holds IDs or free text"]
    assert warnings_of(study).startswith("Column 'ref_id' looks like an ID. It stays in the fit")


def test_a_row_number_stays_with_a_warning_and_row_names_on_request(tmp_path, sales):
    assert "'n' counts up" in warnings_of(table_study(tmp_path, sales.rename_axis("n").to_csv()))
    assert "column 1" in coefficients_at(
        table_study(tmp_path, sales.to_csv(), numeric="column 1"), 1
    )


def test_a_target_that_is_a_sum_of_columns_is_named(tmp_path, sales):
    study = table_study(tmp_path, sales.assign(y=sales.price + sales.ads))
    assert warnings_of(study).startswith("y is an exact combination of price and ads.")
