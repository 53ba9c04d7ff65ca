"""A series in time keeps its date, and is told the score of a forecast."""

import numpy as np
import pandas as pd
import pytest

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
