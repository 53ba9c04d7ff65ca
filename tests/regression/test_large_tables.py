"""What a large table is spared changes no result, and the estimator keeps none of its rows."""

import gc
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from helpers import table_study
from ridgelab import RidgeClassifier, RidgeRegressor
from ridgelab.api.tables import FittedTable

TABLES = [name for name in dir(RidgeRegressor) if name.endswith("_") and name[0] != "_"]
TABLES = [name for name in TABLES if isinstance(getattr(RidgeRegressor, name), FittedTable)]


def tall_table(rows=4000):
    """It has a row that a level has to itself, a far row, and a column far from zero."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, 5)) @ random.normal(size=(5, 5))
    table = pd.DataFrame(x, columns=list("abcde"))
    table["y"] = x.sum(axis=1) + 3 * random.normal(size=rows)
    table["z"] = 1e20 * (x[:, 0] + random.normal(size=rows))
    table["weight"] = random.lognormal(sigma=0.5, size=rows)
    table["shop"] = random.integers(40, size=rows)
    table["lone"] = (np.arange(rows) == 7).astype(float)
    table.loc[11, "a"] = 80
    table["b"] += 1000
    return table


@pytest.mark.parametrize(
    ("data", "ridge"),
    [
        ({}, {}),
        ({"weights": "weight", "target": ["y", "z"]}, {"unpenalized": ["c"]}),
        ({"intercept": False, "standardize": False}, {}),
        ({"split": "group", "split_column": "shop"}, {}),
    ],
    ids=["plain", "weights and targets", "no intercept", "groups"],
)
def test_rows_of_low_leverage_are_left_out_as_exactly_as_matters(
    tmp_path, monkeypatch, data, ridge
):
    def tables(name):
        (tmp_path / name).mkdir()
        keys = {"target": "y", "drop": [] if "target" in data else ["z"]} | data
        study = table_study(tmp_path / name, tall_table(), config={"ridge": ridge}, **keys)
        return study["lambda_path"].loo_mse, study["residuals"].set_index("row"), study["scores"]

    curve, rows, scores = tables("plain")
    monkeypatch.setattr("ridgelab.numerics.leave_one_out.TALL", 0)
    quick_curve, quick_rows, quick_scores = tables("quick")
    assert not quick_curve.equals(curve)
    np.testing.assert_allclose(quick_curve, curve, rtol=1e-7)
    np.testing.assert_allclose(quick_scores.rmse, scores.rmse, rtol=1e-6)
    np.testing.assert_allclose(quick_rows.leverage, rows.leverage, rtol=1e-3)


@pytest.mark.parametrize("effects", ["linear", "curves"])
def test_a_glance_at_the_rows_outside_the_sample_misses_none_of_the_worst(monkeypatch, effects):
    table = tall_table(20_000)
    x = table[list("abcde")].copy()
    x.loc[11, "a"] = 3000  # whose leverage hides its error in sample
    monkeypatch.setattr("ridgelab.regression.kept_rows.SAMPLED", 2000)
    monkeypatch.setattr("ridgelab.regression.kept_rows.FEWEST_SAMPLED", 2000)

    def residuals(screened_below):
        monkeypatch.setattr("ridgelab.regression.kept_rows.SCREENED_BELOW", screened_below)
        model = RidgeRegressor(effects=effects).fit(x, table.y, sample_weight=table.weight)
        return model.residuals_.set_index("row")

    screened = residuals(1)
    plain = residuals(0)
    assert not screened.equals(plain)
    assert set(plain.error_share.nlargest(90).index) <= set(screened.index)
    assert len(plain.index.symmetric_difference(screened.index)) < 5
    both = plain.index.intersection(screened.index)
    pd.testing.assert_frame_equal(screened.loc[both], plain.loc[both], rtol=1e-3)


def classes(signal, rows=1500):
    random = np.random.default_rng(1)
    x = random.normal(size=(rows, 12)) @ random.normal(size=(12, 12))
    return x, signal * x[:, :4].sum(axis=1) + random.logistic(size=rows) > 0


@pytest.mark.parametrize("signal", [0, 0.02, 0.3, 30])
def test_a_short_rough_path_chooses_the_fit_of_a_whole_one(monkeypatch, signal):
    x, y = classes(signal)
    whole = RidgeClassifier().fit(x, y)
    monkeypatch.setattr("ridgelab.regression.backends.dense.SMALL", 0)
    short = RidgeClassifier().fit(x, y)
    assert short.lambda_ == pytest.approx(whole.lambda_, rel=0.01)
    np.testing.assert_allclose(short.predict_proba(x), whole.predict_proba(x), atol=1e-3)


def test_a_short_path_goes_on_to_the_small_lambda_that_a_far_row_needs():
    random = np.random.default_rng(0)
    x = random.normal(size=(20_000, 15))
    y = 0.1 * x[:, 0] + random.logistic(size=20_000) > 0
    x[0, 0] = 99_999
    y[0] = True
    model = RidgeClassifier().fit(x, y)
    assert np.ravel(model.coef_)[0] == pytest.approx(0.1, abs=0.03)
    assert "separation" not in set(model.notes_.code)


@pytest.mark.slow
@pytest.mark.parametrize("has_classes", [False, True])
def test_few_codes_are_fitted_alike_with_the_whole_gram_matrix(monkeypatch, has_classes):
    random = np.random.default_rng(0)
    x = pd.DataFrame({"code": random.integers(60, size=3000), "size": random.normal(size=3000)})
    y = random.normal(size=60)[x.code] + x["size"] + random.normal(size=3000)

    def fit(cheap):
        monkeypatch.setattr("ridgelab.regression.backends.sparse_matrix.CHEAP_FACTOR", cheap)
        if has_classes:
            return RidgeClassifier(effects="auto").fit(x, y > 0)
        return RidgeRegressor(effects="auto").fit(x, y)

    whole = fit(np.inf)
    plain = fit(0)
    assert "many_levels" in set(whole.terms_.kind)
    assert not whole.residuals_.equals(plain.residuals_)
    np.testing.assert_allclose(whole.residuals_.predicted, plain.residuals_.predicted, atol=0.02)


@pytest.mark.parametrize("missing", [[], ["-999"]])
def test_a_matrix_of_floats_is_read_as_its_columns_would_be(missing):
    table = tall_table(300)
    x = table[list("abcde")].copy()
    x.iloc[::7, 1] = np.nan
    x.iloc[::9, 2] = -999
    options = {"data": {"missing": missing}}
    at_once = RidgeRegressor(**options).fit(x, table.y)
    by_column = RidgeRegressor(**options).fit(x.astype({"a": "Float64"}), table.y)
    np.testing.assert_allclose(at_once.coef_, by_column.coef_, rtol=1e-12)
    pd.testing.assert_frame_equal(at_once.notes_, by_column.notes_)


@pytest.mark.parametrize(
    "options", [{}, {"errors": "robust"}, {"intercept": False}, {"effects": "auto"}]
)
def test_tables_that_are_read_later_are_those_of_the_fit(options):
    table = tall_table(400)
    x = table[list("abcde")].to_numpy().copy()
    y = table.y.to_numpy().copy()
    early = pickle.loads(pickle.dumps(RidgeRegressor(**options).fit(x, y)))
    late = RidgeRegressor(**options).fit(x, y)
    x[:] = 0
    y[:] = 0
    late.set_params(level=0.5)
    assert len(TABLES) == 8
    for name in TABLES:
        if getattr(early, name) is None:
            assert getattr(late, name) is None
        else:
            pd.testing.assert_frame_equal(getattr(late, name), getattr(early, name))
    assert not hasattr(RidgeRegressor(), "scores_")


@pytest.mark.slow
@pytest.mark.parametrize("estimator", [RidgeRegressor, RidgeClassifier])
def test_an_estimator_keeps_no_copy_of_its_rows(estimator):
    random = np.random.default_rng(0)
    x = random.normal(size=(8000, 120))
    y = (x[:, 0] + random.normal(size=8000) > 0).astype(int)
    estimator().fit(x[:200, :3], y[:200])
    tracemalloc.start()
    model = estimator().fit(x, y)
    gc.collect()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < x.nbytes / 3
    assert len(model.intervals_)


def test_a_value_just_outside_the_range_is_not_shown_inside_it():
    x = pd.DataFrame({"x": np.linspace(0, 1.9999996, 300)})
    model = RidgeRegressor(effects="curves").fit(x, np.sin(3 * x.x) + np.arange(300) % 2)
    notes = model.model_.predictions(pd.DataFrame({"x": [1.9999998, 3]})).note
    assert notes[0].endswith("range of 0.0 to 1.9999996")
    assert notes[1].endswith("range of 0 to 2")
