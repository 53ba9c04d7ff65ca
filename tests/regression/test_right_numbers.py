"""Inputs that once gave a wrong number, or a false alarm, in silence."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import GroupKFold, KFold

import ridgelab
from helpers import table_study
from ridgelab import InputError, RidgeClassifier, RidgeRegressor


@pytest.fixture
def random():
    return np.random.default_rng(3)


def codes(model):
    return set(model.notes_.code)


def errors_of(model):
    return model.intervals_.query("model == 'ridge'").set_index("feature").standard_error


@pytest.mark.parametrize("slope", [-1, 1])
@pytest.mark.parametrize("cause", ["a typing error", "a long tail"])
def test_a_log_model_predicts_the_mean_despite_far_rows(random, cause, slope):
    size = random.normal(size=3000)
    y = np.exp(5 + slope * size / 2 + random.normal(size=3000) / 5)
    x = pd.DataFrame({"size": np.exp(size) if cause == "a long tail" else size})
    if cause == "a typing error":
        x.iloc[0, 0] = 80
    found = RidgeRegressor(log_target=True).fit(x, y).model_.predictions(x)
    assert found.prediction.mean() == pytest.approx(y.mean(), rel=0.05)
    assert found.prediction.between(found.lower, found.upper).all()


def test_a_log_model_keeps_duans_factor_where_it_holds(random):
    x = random.normal(size=(500, 2))
    y = np.exp(x[:, 0] / 3 + random.normal(size=500) / 3)
    model = RidgeRegressor(log_target=True).fit(x, y)
    geometric = np.exp(model.intercept_ + x @ model.coef_)
    left_out = RidgeRegressor().fit(x, np.log(y)).residuals_
    duan = np.exp(left_out.actual - left_out.predicted).mean()
    np.testing.assert_allclose(model.predict(x), duan * geometric)


@pytest.mark.parametrize("log", [False, True])
def test_a_row_that_makes_the_score_is_named_with_the_score_of_the_rest(random, log):
    x = random.normal(size=(300, 1))
    y = np.exp(3 + x[:, 0] / 4 + random.normal(size=300) / 20)
    y[7] *= 20
    model = RidgeRegressor(log_target=log).fit(x, y)
    (text,) = model.notes_.query("code == 'one_row_makes_the_score'").text
    squares = np.square(model.residuals_.actual - model.residuals_.predicted)
    assert f"Row 8 makes {squares[7] / squares.sum():.0%} of" in text
    assert f"RMSE is {squares.drop(7).mean() ** 0.5:.3g}" in text


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_the_scale_of_survey_weights_does_not_matter(random, family):
    x = random.normal(size=(300, 2))
    y = random.random(300) < expit(x[:, 0])
    weights = random.uniform(0.5, 2, 300)

    def fitted(scale, **data):
        estimator = RidgeClassifier if family == "binomial" else RidgeRegressor
        options = {} if family == "binomial" else {"family": family}
        return estimator(scale, data=data, **options).fit(x, y.astype(int), scale * weights)

    np.testing.assert_allclose(errors_of(fitted(1000)), errors_of(fitted(1)), rtol=1e-6)
    assert errors_of(fitted(1000, weighting="counts")).max() < errors_of(fitted(1)).min() / 15


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("errors", ["classical", "robust"])
def test_weights_that_are_counts_give_the_errors_of_the_repeated_rows(random, family, errors):
    x = random.normal(size=(200, 2))
    y = random.poisson(np.exp(1 + x[:, 0] / 3))
    counts = random.integers(1, 5, 200)
    weighted = RidgeRegressor(0, family, errors=errors, data={"weighting": "counts"})
    repeated = RidgeRegressor(0, family, errors=errors)
    weighted.fit(x, y, counts)
    repeated.fit(x.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(errors_of(weighted), errors_of(repeated), rtol=1e-6)


def test_weights_that_are_precisions_keep_classical_errors(random):
    weights = random.lognormal(size=400)
    x = random.normal(size=(400, 2))
    noise = random.normal(size=400)
    precise = RidgeRegressor().fit(x, x[:, 0] + noise / np.sqrt(weights), weights)
    surveyed = RidgeRegressor().fit(x, x[:, 0] + noise, weights)
    assert set(precise.intervals_.method) == {"classical"}
    assert set(surveyed.intervals_.method) == {"robust"}


def test_two_clusters_give_no_interval(random):
    town = np.arange(200) // 100
    x = pd.DataFrame({"x": random.normal(size=200), "treated": town})
    model = RidgeRegressor().fit(x, x.x + random.normal(size=200), groups=town)
    assert model.intervals_[["standard_error", "lower", "upper"]].isna().all(axis=None)
    assert model.scores_.rmse_lower.isna().all()
    assert {"few_groups", "no_standard_error"} <= codes(model)


def test_a_dummy_of_one_row_has_no_robust_error(random):
    x = pd.DataFrame({"x": random.normal(size=200), "event": np.arange(200) == 5}).astype(float)
    model = RidgeRegressor(errors="robust").fit(x, x.x + random.normal(size=200))
    assert errors_of(model).isna().tolist() == [False, False, True]
    assert "'event'" in model.notes_.query("code == 'no_standard_error'").text.item()


def test_scikit_learns_alpha_counts_the_exposure(tmp_path, random):
    x = random.normal(size=200)
    days = random.uniform(100, 700, 200)
    y = random.poisson(days * np.exp(x / 3 - 5))
    table = pd.DataFrame({"x": x, "days": days, "y": y})
    study = table_study(tmp_path, table, family="poisson", exposure="days", standardize=False)
    alpha = study["lambda_choices"].query("selected").sklearn_alpha.item()
    peer = PoissonRegressor(alpha=alpha, solver="newton-cholesky", tol=1e-13)
    peer.fit(x[:, None], y / days, days)
    assert study["final_model"].ridge.iloc[1] == pytest.approx(peer.coef_[0], abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("unpenalized", [[], ["late"]])
def test_a_column_that_early_folds_lack_gives_one_score(tmp_path, random, unpenalized):
    table = pd.DataFrame(random.normal(size=(200, 3)), columns=["a", "b", "late"])
    table.loc[:120, "late"] = 0
    table = table.assign(t=range(200), y=random.poisson(np.exp(1 + table.sum(axis=1) / 3)))
    keys = {"family": "poisson", "split": "time", "split_column": "t"}
    keys["config"] = {"ridge": {"unpenalized": unpenalized}}
    scores = [
        table_study(tmp_path, each, **keys)["scores"] for each in (table, table.iloc[:, ::-1])
    ]
    np.testing.assert_allclose(scores[0].deviance, scores[1].deviance, rtol=1e-5)


def test_a_splitter_must_keep_the_groups_whole(random):
    x, y, groups = random.normal(size=(60, 2)), random.normal(size=60), np.arange(60) // 4
    with pytest.raises(InputError, match="different folds"):
        RidgeRegressor(cv=KFold(shuffle=True, random_state=0)).fit(x, y, groups=groups)
    model = RidgeRegressor(cv=GroupKFold(5)).fit(x, y, groups=groups)
    assert set(model.scores_.scored_on) == {"group_folds"}


@pytest.mark.parametrize(
    ("draw", "suggested"),
    [
        (lambda random, x: random.poisson(np.exp(x)), True),
        (lambda random, x: np.clip(np.round(8 + 4 * x), 1, 14), False),
        (lambda random, x: np.clip(np.round(1.5 + x), 1, 5), False),
        (lambda random, x: random.integers(0, 10, len(x)), False),
    ],
    ids=["counts", "codes", "ratings", "digits"],
)
def test_poisson_is_suggested_for_counts_alone(tmp_path, random, draw, suggested):
    x = random.normal(size=400)
    study = table_study(tmp_path, pd.DataFrame({"x": x, "y": draw(random, x)}))
    assert study["model_notes"].fields.str.contains('"family": "poisson"').any() == suggested


@pytest.fixture
def claims(random):
    table = pd.DataFrame({"years": random.uniform(1, 9, 100), "a": random.normal(size=100)})
    y = random.poisson(table.years * np.exp(table.a / 2))
    return table, RidgeRegressor(family="poisson", data={"exposure": "years"}).fit(table, y)


def test_python_warns_of_an_exposure_that_is_absent_or_missing(claims):
    table, model = claims
    for lacking in (table.drop(columns="years"), table.assign(years=np.nan)):
        for method in (model.predict, model.predict_interval, model.model_.predict):
            with pytest.warns(UserWarning, match="years"):
                method(lacking)


def test_a_saved_model_takes_the_array_that_it_was_fitted_on(tmp_path, claims):
    table, model = claims
    model.save(tmp_path / "model.parquet")
    found = ridgelab.load_model(tmp_path / "model.parquet").predict(table.to_numpy())
    np.testing.assert_allclose(found, model.predict(table))


def test_a_polars_frame_is_read_as_one_of_pandas(sales):
    sales["day"] = pd.date_range("2025-01-01", periods=len(sales))
    theirs = pl.from_pandas(sales).with_columns(pl.col("day").cast(pl.Date))
    expected = RidgeRegressor(unpenalized=["price"]).fit(sales.drop(columns="y"), sales.y)
    model = RidgeRegressor(unpenalized=["price"]).fit(theirs.drop("y"), theirs["y"])
    assert model.features_ == expected.features_
    reordered = theirs.select(theirs.columns[::-1])
    np.testing.assert_allclose(model.predict(reordered), expected.predict(sales))
    np.testing.assert_allclose(model.model_.predict(reordered), expected.predict(sales))
    assert ridgelab.diagnose(theirs.select("ads", "price")).names == ["ads", "price"]


@pytest.mark.parametrize("estimator", [RidgeRegressor(), RidgeClassifier()])
def test_feature_selectors_get_the_right_column_despite_gaps(random, estimator):
    x = random.normal(size=(200, 4))
    y = (x[:, 2] + random.normal(size=200) / 4 > 0).astype(int)
    x[::3, 0] = np.nan
    x[:, 1] = np.nan
    for selector in (SelectFromModel(estimator), RFE(estimator, n_features_to_select=1)):
        assert selector.fit(x, y).get_support().tolist() == [False, False, True, False]


def test_a_sparse_matrix_past_the_limit_is_refused_before_it_is_made_dense():
    x, y = sparse.eye(100_000, 1_000_001, format="csr"), np.arange(100_000.0)
    for fit in (RidgeRegressor().fit, ridgelab.choose_lambda):
        with pytest.raises(InputError, match="limit"):
            fit(x, y)
