"""Standard errors, prediction intervals, scores and residuals, against plain matrix algebra."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import oracles
from helpers import table_study
from ridgelab import RidgeRegressor
from ridgelab.numerics import folds
from ridgelab.numerics.rows import TEST, Rows
from ridgelab.report.answers import answers

X, Y = oracles.random_problem("tall", 1)
FRAME = pd.DataFrame(X, columns=list("abcde")).assign(y=Y)
GROUPS, WEIGHTS = np.arange(30) // 3, np.linspace(0.5, 3, 30)


def standard_errors(lam, method, weights):
    """Return them for the intercept and the slopes, with the degrees of freedom of their t."""
    z, root = np.column_stack([np.ones(30), X]), np.sqrt(weights)
    penalty = np.diag([0, *np.diag(np.cov(X.T, aweights=weights, ddof=0))])
    z, y = z * root[:, None], Y * root
    estimator = np.linalg.solve(z.T @ z + lam * penalty, z.T)
    if method == "classical":
        variance = np.linalg.lstsq(z, y)[1][0] / 24
        return np.sqrt(variance * np.square(estimator).sum(axis=1)), 24
    rest = np.eye(30) - z @ estimator
    spare, gradients = np.trace(rest @ rest), estimator * (rest @ y)
    if method == "robust":
        freedom = spare**2 / np.trace(np.linalg.matrix_power(rest, 4))
        return np.sqrt(np.square(gradients).sum(axis=1) * 30 / spare), freedom
    together = gradients @ np.eye(10)[GROUPS]
    return np.sqrt(np.square(together).sum(axis=1) * 10 / 9 * 29 / spare), 9


@pytest.mark.parametrize("weights", [np.ones(30), WEIGHTS], ids=["plain", "weighted"])
@pytest.mark.parametrize("method", ["classical", "robust", "cluster"])
def test_standard_errors_equal_the_matrix_formulas(tmp_path, method, weights):
    ridge = {"select": 3, "level": 0.9, "errors": "auto" if method == "cluster" else method}
    keys = {"split": "group", "split_column": "g", "weights": "w", "test_fraction": 0.3}
    study = table_study(
        tmp_path, FRAME.assign(g=GROUPS, w=weights), config={"ridge": ridge}, **keys
    )
    for model, lam in (("ridge", 3), ("least_squares", 0)):
        rows = study["intervals"][study["intervals"].model == model]
        expected, freedom = standard_errors(lam, method, weights)
        np.testing.assert_allclose(rows.standard_error, expected, rtol=1e-9)
        assert set(rows.method) == {method}
    np.testing.assert_allclose(rows.upper - rows.estimate, stats.t.ppf(0.95, freedom) * expected)
    ridge = study["intervals"].query("model == 'ridge'")
    np.testing.assert_allclose(ridge.upper, np.maximum(ridge.estimate, rows.upper.values))
    np.testing.assert_allclose(ridge.lower, np.minimum(ridge.estimate, rows.lower.values))


def test_an_undetermined_coefficient_has_no_least_squares_error():
    table = RidgeRegressor().fit(np.column_stack([X, 2 * X[:, 0]]), Y).intervals_
    errors = table.set_index(["model", "feature"]).standard_error
    assert errors["ridge"].notna().all()
    assert errors["least_squares"][errors["least_squares"].isna()].index.tolist() == ["x1", "x6"]
    expected = standard_errors(0, "classical", np.ones(30))[0]
    np.testing.assert_allclose(errors["least_squares"].dropna(), np.delete(expected, 1))


@pytest.mark.slow
def test_a_ridge_interval_covers_the_true_coefficient():
    random, mean = np.random.default_rng(0), X @ np.arange(5)
    fits = RidgeRegressor(2).fit(X, mean[:, None] + random.normal(size=(30, 400))).intervals_
    slopes = fits.query("feature != '(intercept)'")
    ridge, free = (slopes[slopes.model == name] for name in ("ridge", "least_squares"))
    truth = np.tile(np.arange(5), 400)
    assert 0.93 < ((free.lower < truth) & (truth < free.upper)).mean() < 0.97
    # Ridge's is that interval, stretched just enough to hold its own estimate.
    np.testing.assert_allclose(ridge.lower, np.minimum(free.lower, ridge.estimate.to_numpy()))
    np.testing.assert_allclose(ridge.upper, np.maximum(free.upper, ridge.estimate.to_numpy()))


def drawn(kind, random, rows, slopes):
    x, groups = random.normal(size=(rows, len(slopes))), np.arange(rows) // 8
    noise = random.standard_t(2.5, rows) if kind == "heavy tails" else random.normal(size=rows)
    if kind == "groups":
        x += 2 * random.normal(size=x.shape)[groups]
        noise += 2 * random.normal(size=rows)[groups]
    y = x @ slopes + noise
    return x, np.exp(y / 2) if kind == "log" else y, groups if kind == "groups" else None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "rows", "features"),
    [("heavy tails", 150, 8), ("groups", 320, 12), ("log", 150, 8), ("wide", 60, 120)],
)
def test_prediction_intervals_cover(kind, rows, features):
    random, covered = np.random.default_rng(0), []
    for _ in range(30):
        slopes = random.normal(size=features) / 2
        (x, y, groups), (new, actual, _) = (drawn(kind, random, n, slopes) for n in (rows, 2000))
        model = RidgeRegressor(log_target=kind == "log").fit(x, y, groups=groups)
        bounds = model.predict_interval(new)
        covered.append(np.mean((bounds.lower <= actual) & (actual <= bounds.upper)))
    assert 0.93 <= np.mean(covered) <= 0.97


def test_residuals_are_those_of_refitting_without_each_row(tmp_path):
    frame = FRAME.assign(y=Y + 40 * (np.arange(30) == 11))
    frame.loc[3, "a"] = np.nan
    study = table_study(
        tmp_path, frame, config={"ridge": {"select": 2}}, test_fraction=0.3, on_missing="drop"
    )
    used = frame.dropna()
    x, y, found = (
        (used.iloc[:, :5] / used.iloc[:, :5].std(ddof=0)).to_numpy(),
        used.y.to_numpy(),
        study["residuals"],
    )
    fits = [oracles.ridge(np.delete(x, k, 0), np.delete(y, k), 2) for k in range(29)]
    alone, z = (
        np.array([a + row @ b for row, (a, b) in zip(x, fits, strict=True)]),
        x - x.mean(axis=0),
    )
    assert found.row.tolist() == (used.index + 1).tolist() and found.actual.tolist() == y.tolist()
    np.testing.assert_allclose(found.predicted, alone)
    hat = z @ np.linalg.solve(z.T @ z + 2 * np.eye(5), z.T)
    np.testing.assert_allclose(found.leverage, hat.diagonal() + 1 / 29)
    squares = np.square(y - alone)
    warning = study["model_notes"].query("level == 'warning'").text.item()
    assert f"Row 12 makes {squares.max() / squares.sum():.0%} of" in warning
    scores = study["scores"].set_index(["scored_on", "model"])
    assert scores.rmse["loo", "ridge"] == pytest.approx(np.sqrt(squares.mean()))
    assert scores.r2["loo", "ridge"] == pytest.approx(1 - squares.mean() / y.var())
    assert scores.rmse["loo", "mean"] == pytest.approx(y.std() * 29 / 28)
    np.testing.assert_allclose(scores.rmse["test"][:2] ** 2, study["model_scores"].test_mse)


@pytest.mark.parametrize("split", ["group", "time"])
def test_groups_and_time_are_predicted_from_other_folds(tmp_path, split):
    keys = {"split": split, "split_column": "g", "folds": 10, "standardize": False}
    study = table_study(tmp_path, FRAME.assign(g=GROUPS), config={"ridge": {"select": 2}}, **keys)
    expected = np.full(30, np.nan)
    for group in range(split == "time", 10):
        others = (group > GROUPS) if split == "time" else (group != GROUPS)
        constant, slopes = oracles.ridge(X[others], Y[others], 2)
        expected[group == GROUPS] = constant + X[group == GROUPS] @ slopes
    np.testing.assert_allclose(study["residuals"].predicted, expected)


def test_the_bootstrap_draws_whole_groups():
    parts = np.where(GROUPS < 8, 0, TEST)
    rows = folds.bootstrap(Rows(GROUPS[:, None], np.ones(30), parts), 1, GROUPS)
    counts = pd.Series(rows.weights).groupby(rows.values[:, 0])
    assert (counts.size() == 3).all() and (counts.nunique() == 1).all()
    assert rows.weights.sum() == 30 and rows.weights.max() > 1


@pytest.mark.slow
def test_replicates_of_groups_spread_as_cluster_errors_do(tmp_path):
    random, groups = np.random.default_rng(0), np.arange(600) // 15
    x, noise = random.normal(size=(2, 40))[:, groups] + 0.2 * random.normal(size=(2, 600))
    frame = pd.DataFrame({"x": x, "g": groups, "y": x + noise})
    study = table_study(tmp_path, frame, split="group", split_column="g")
    spread = study["replicate_coefficients"].query("feature == 'x'").least_squares.std()
    assert spread == pytest.approx(study["intervals"].standard_error.iloc[-1], rel=0.25)


@pytest.mark.slow
def test_the_interval_of_a_score_covers_the_true_one():
    random = np.random.default_rng(0)
    x = random.normal(size=(400, 2))
    scores = RidgeRegressor().fit(x, x[:, :1] + random.normal(size=(400, 200))).scores_
    ridge = scores[scores.model == "ridge"]
    assert 0.9 < ((ridge.rmse_lower < 1.004) & (ridge.rmse_upper > 1.004)).mean() < 0.99


@pytest.mark.parametrize(
    ("features", "verdict"), [(2, "which is the same"), (90, "worse beyond noise")]
)
def test_a_difference_is_called_noise_only_if_it_is(tmp_path, features, verdict):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(100, features))).add_prefix("x")
    study = table_study(tmp_path, frame.assign(y=frame.x0 + random.normal(size=100)))
    (said,) = answers({name: study[name] for name in ("scores", "model_notes")}).values()
    assert said[1].startswith("Least squares") and verdict in said[1]


def test_the_range_of_lambda_ends_one_percent_above_the_best(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(2).normal(size=(30, 20))).add_prefix("x")
    x, y = frame.to_numpy(), frame.sum(axis=1).to_numpy() + 2 * Y / Y.std()
    best = (
        table_study(tmp_path, frame.assign(y=y), standardize=False)["lambda_choices"]
        .query("selected")
        .iloc[0]
    )
    errors = [oracles.leave_one_out(x, y, best[end]) for end in ("lambda_low", "lambda_high")]
    np.testing.assert_allclose(np.sqrt(np.array(errors) / best.value), 1.01, rtol=1e-4)


@pytest.mark.parametrize("errors", ["classical", "robust"])
def test_intervals_stay_moderate_as_ridge_interpolates(errors):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(30, 200)), random.normal(size=30)
    found = RidgeRegressor(1e-3, errors=errors).fit(x, y).intervals_.query("model == 'ridge'")
    # The rows span little of any one feature, so the bias is about as large as a coefficient is.
    found = found[1:]
    bias = np.sqrt(np.square(found.estimate).sum() / 29)
    reach = (found.upper - found.estimate) / np.hypot(found.standard_error, bias)
    assert reach.between(1.2, 3.5).all() and reach.mean() == pytest.approx(2, abs=0.2)


def test_either_of_two_equal_columns_may_have_their_whole_effect():
    random = np.random.default_rng(0)
    x = pd.DataFrame(random.normal(size=(500, 60))).add_prefix("x")
    y = x.x0 + random.normal(size=len(x)) / 4
    ends = RidgeRegressor().fit(x.assign(twin=x.x0), y).intervals_.query("model == 'ridge'")
    twins = ends[ends.feature.isin(["x0", "twin"])]
    assert twins.estimate.tolist() == pytest.approx([0.5, 0.5], abs=0.02)
    assert (twins.lower < 0).all() and (twins.upper > 1).all()
