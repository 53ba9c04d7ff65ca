"""A series in time keeps its date, and is told the score of a forecast."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import ridgelab
from helpers import table_study

FIT = {"ridge": {"effects": "auto"}}


def series(turn=0.0, season=5.0, trend=2.0, days=1500):
    random = np.random.default_rng(0)
    years = np.arange(days) / 365.25
    x = random.normal(size=days)
    level = trend * years + season * np.sin(2 * np.pi * years)
    y = level + turn * np.maximum(years - 3.4, 0) + x + random.normal(size=days)
    return pd.DataFrame({"day": pd.date_range("2015-01-01", periods=days), "x": x, "y": y})


def test_a_split_by_time_keeps_the_trend_and_the_season_under_fit(tmp_path):
    table = series()
    keys = {"split": "time", "split_column": "day", "test_fraction": 0.2}
    study = table_study(tmp_path, table[:1200], config=FIT, **keys)
    later = table[1200:]
    predicted = ridgelab.load_model(study.publish("tables/final_model.parquet")).predict(later)
    assert np.sqrt(np.mean((predicted - later.y) ** 2)) < 1.3


def test_run_names_the_key_that_keeps_the_date(tmp_path):
    keys = {"split": "time", "split_column": "day", "test_fraction": 0.2}
    study = table_study(tmp_path, series(), **keys)
    (text,) = study["data_notes"].query("code == 'time_left_out' and level == 'warning'").text
    assert "data.keep_time" in text

    kept = table_study(tmp_path, series(), keep_time=True, **keys)
    assert "time_left_out" not in set(kept["data_notes"].code)
    with_date, without = (
        each["scores"].query("scored_on == 'test' and model == 'ridge'").rmse.item()
        for each in (kept, study)
    )
    assert with_date < 0.6 * without


@pytest.mark.parametrize("config", [{}, FIT])
def test_a_series_that_is_split_at_random_is_scored_on_its_latest_rows_too(tmp_path, config):
    study = table_study(tmp_path, series(turn=-15), config=config)
    scores = study["scores"].query("model == 'ridge'").set_index("scored_on").rmse
    assert scores["latest"] > 1.2 * scores.iloc[0]
    assert "not for forecasting" in " ".join(study["model_notes"].text)


def test_a_date_that_says_nothing_makes_no_series(tmp_path):
    study = table_study(tmp_path, series(season=0, trend=0))
    assert "latest" not in set(study["scores"].scored_on)
    assert "forecasting" not in " ".join(study["model_notes"].text)


def days(seed, count, each, shock, memory):
    """Draw three columns of whole days, and a shock, which all fade at the rate `memory`."""
    random = np.random.default_rng(seed)
    fresh = random.normal(0, (1 - memory**2) ** 0.5, (4, count + 100))
    *columns, shocks = signal.lfilter([1], [1, -memory], fresh)[:, 100:].repeat(each, axis=1)
    table = pd.DataFrame(dict(zip("uvw", columns, strict=True)))
    table["y"] = table.sum(axis=1) + shock * shocks + random.normal(size=len(table))
    return table.assign(day=pd.date_range("2020-01-01", periods=count).repeat(each))


@pytest.mark.parametrize(
    ("count", "each", "shock", "memory"), [(200, 8, 1.5, 0), (800, 1, 1.5, 0.8), (200, 8, 0, 0)]
)
@pytest.mark.slow
def test_a_slope_is_covered_where_days_err_together(count, each, shock, memory):
    tables = (days(seed, count, each, shock, memory) for seed in range(40))
    models = [ridgelab.RidgeRegressor().fit(own.drop(columns="y"), own.y) for own in tables]
    slopes = pd.concat(model.intervals_ for model in models).query("feature in ['u', 'v', 'w']")
    for _, own in slopes.groupby("model"):
        covered = ((own.lower < 1) & (own.upper > 1)).mean()
        assert covered > 0.89  # about a half, if the rows are taken as independent
        assert own.standard_error.mean() == pytest.approx(own.estimate.std(), rel=0.2)
    said = sum("time_allowed_for" in set(model.notes_.code) for model in models)
    assert said == 40 if shock else said <= 1


def test_those_errors_are_a_textbooks_for_stretches_of_days():
    table = days(0, 256, 4, shock=1.5, memory=0)
    x = table.assign(year=1800 + np.arange(256).repeat(4))[["u", "v", "w", "year"]]
    found = ridgelab.RidgeRegressor(lam=0).fit(x, table.y).intervals_.query("model == 'ridge'")
    design = np.column_stack([np.ones(len(x)), x - x.mean()])
    bread = np.linalg.inv(design.T @ design)
    errors = table.y.to_numpy() - design @ bread @ design.T @ table.y
    sums = (design * errors[:, None]).reshape(16, -1, 5).sum(axis=1)
    plain = np.sqrt(np.diag(bread @ sums.T @ sums @ bread) * 16 / 15 * 1023 / 1019)
    np.testing.assert_allclose(found.standard_error[1:4], plain[1:4] * (16 / 15) ** 0.5, rtol=0.01)


@pytest.mark.slow
def test_curves_that_learn_the_days_by_heart_are_scored_on_later_ones_too(tmp_path):
    study = table_study(tmp_path, days(0, 200, 8, shock=1.5, memory=0), config=FIT)
    model = ridgelab.load_model(study.publish("tables/final_model.parquet"))
    later = days(1, 50, 8, shock=1.5, memory=0)
    later["day"] += pd.Timedelta(days=200)
    fresh = np.sqrt(np.mean(np.square(later.y - model.predict(later))))
    scores = study["scores"].query("model == 'ridge'").set_index("scored_on").rmse
    assert scores.iloc[0] < 0.7 * fresh and scores["latest"] > 0.75 * fresh
    assert "series_split_at_random" in set(study["model_notes"].query("level == 'warning'").code)
    assert "--time day." in " ".join(study["model_notes"].text)

    keys = {"split": "time", "split_column": "day"}
    study = table_study(tmp_path, days(0, 200, 8, shock=1.5, memory=0), config=FIT, **keys)
    found = ridgelab.load_model(study.publish("tables/final_model.parquet")).predictions(later)
    assert np.sqrt(np.mean(np.square(later.y - found.prediction))) < fresh
    assert later.y.between(found.lower, found.upper).mean() > 0.9
