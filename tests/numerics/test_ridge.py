import mpmath
import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, TimeSeriesSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import oracles
from helpers import fitted
from ridgelab.numerics import leave_one_out, out_of_sample, ridge
from ridgelab.numerics.factor import factorise, merge
from ridgelab.numerics.out_of_sample import kfold_mse
from ridgelab.numerics.ridge import refined
from ridgelab.numerics.rows import Rows, Truth
from ridgelab.numerics.spectrum import Spectrum

cases = pytest.mark.parametrize("shape", ["tall", "wide", "deficient"])
options = pytest.mark.parametrize("intercept", [False, True])


def loo_mse(spectrum, blocks, lambdas):
    sums = leave_one_out.summed(spectrum, blocks, lambdas)
    return leave_one_out.loo_mse(spectrum, blocks, lambdas, [sums])


def row_weights(count, weighted):
    return np.random.default_rng(5).uniform(0.2, 3, count) if weighted else None


@cases
@options
@pytest.mark.parametrize("weighted", [False, True])
def test_coefficients_equal_scikit_learn(shape, intercept, weighted):
    x, y = oracles.random_problem(shape, 0)
    weights = row_weights(len(y), weighted)
    spectrum, _ = fitted(x, y, weights, intercept)
    slopes = ridge.coefficients(spectrum, np.array([0.3]))
    expected = Ridge(0.3, fit_intercept=intercept).fit(x, y, weights)
    np.testing.assert_allclose(slopes[0], expected.coef_, atol=1e-10)
    assert ridge.intercepts(spectrum, slopes)[0] == pytest.approx(expected.intercept_, abs=1e-10)


@cases
@options
@pytest.mark.parametrize("weighted", [False, True])
def test_leave_one_out_equals_refitting(shape, intercept, weighted):
    x, y = oracles.random_problem(shape, 1)
    weights, lambdas = row_weights(len(y), weighted), np.array([0, 1e-3, 1, 100])
    spectrum, rows = fitted(x, y, weights, intercept)
    expected = [oracles.leave_one_out(x, y, lam, weights, intercept) for lam in lambdas]
    np.testing.assert_allclose(loo_mse(spectrum, [rows], lambdas)[0], expected, rtol=1e-8)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("outlier", "trace", "refits"), [(1, 0, 1), (1e9, 0, 2), (1, 1e-7, 6)])
def test_one_refit_serves_all_the_rows_of_rare_levels(
    monkeypatch, intercept, outlier, trace, refits
):
    """A `trace` in another row makes a level only nearly lone, which the rank must reveal."""
    random = np.random.default_rng(3)
    x = np.hstack([random.normal(size=(30, 4)), np.eye(30)[:, :5], np.eye(30)[:, :1]])
    y, weights = x @ random.normal(size=10) + random.normal(size=30), random.uniform(1, 3, 30)
    x[-1, 0], x[-2, 6] = x[-1, 0] * outlier, trace
    (spectrum, rows), lambdas, made = fitted(x, y, weights, intercept), [0, 1e-6, 1, 50], []
    usual = Spectrum.refitted
    monkeypatch.setattr(Spectrum, "refitted", lambda *given: made.append(1) or usual(*given))
    expected = [oracles.leave_one_out(x, y, lam, weights, intercept) for lam in lambdas]
    np.testing.assert_allclose(loo_mse(spectrum, [rows], np.array(lambdas))[0], expected, rtol=1e-7)
    assert len(made) == refits


def test_a_fit_survives_lapacks_failure_to_converge(monkeypatch):
    def failing(*_, **__):
        raise np.linalg.LinAlgError("SVD did not converge")

    x = np.random.default_rng(0).normal(size=(30, 4))
    expected = np.linalg.svd(x, compute_uv=False)
    monkeypatch.setattr(np.linalg, "svd", failing)
    np.testing.assert_allclose(fitted(x, x[:, 0])[0].sigma, expected, rtol=1e-13)


def test_leave_one_out_with_a_row_that_has_a_column_to_itself():
    x, y = oracles.random_problem("tall", 2)
    x = np.column_stack([x, np.arange(len(y)) == 4])
    spectrum, rows = fitted(x, y, intercept=True, standardize=True)
    lambdas = np.array([0, 1e-14, 1])
    expected = [oracles.leave_one_out(x / x.std(axis=0), y, lam) for lam in (0, 0, 1)]
    np.testing.assert_allclose(loo_mse(spectrum, [rows], lambdas)[0], expected, rtol=1e-8)


@cases
@options
def test_gcv_and_df_equal_the_hat_matrix(shape, intercept):
    x, y = oracles.random_problem(shape, 2)
    z, n = x - intercept * x.mean(axis=0), len(y)
    hat = z @ np.linalg.solve(z.T @ z + 2 * np.eye(x.shape[1]), z.T)
    rss = np.square(y - hat @ y - intercept * y.mean()).sum()
    scores = ridge.scores(fitted(x, y, intercept=intercept)[0], None, None, np.array([2.0]))
    assert scores["df"][0] == pytest.approx(hat.trace())
    assert scores["train_mse"][0] == pytest.approx(rss / n)
    assert scores["gcv"][0] == pytest.approx(n * rss / (n - hat.trace() - intercept) ** 2)


@pytest.mark.parametrize("ordered", [False, True])
def test_kfold_refits_the_scaling_as_a_pipeline_does(ordered):
    x, y = oracles.random_problem("tall", 3)
    parts = np.arange(30) // 6
    folds = factorise([Rows(np.column_stack([x, y]), np.ones(30), parts)], True).folds
    spectrum, _ = fitted(x, y, intercept=True, standardize=True)
    (mean,), (error,) = kfold_mse(spectrum, folds, np.array([4.0]), ordered)
    splits = TimeSeriesSplit(4) if ordered else PredefinedSplit(parts)
    model = make_pipeline(StandardScaler(), Ridge(4.0))
    scores = -cross_val_score(model, x, y, cv=splits, scoring="neg_mean_squared_error")
    assert mean[0] == pytest.approx(scores.mean())
    assert error[0] == pytest.approx(scores.std(ddof=1) / np.sqrt(len(scores)))


def test_bias_and_variance_equal_the_matrix_formulas():
    x, y = oracles.random_problem("wide", 4)
    truth = Truth(np.arange(9.0), 1.5)
    estimator = np.linalg.solve(x.T @ x + 2 * np.eye(9), x.T)
    scores = ridge.scores(fitted(x, y)[0], None, truth, np.array([2.0]))
    bias = estimator @ x @ truth.weights - truth.weights
    assert scores["squared_bias"][0] == pytest.approx(bias @ bias)
    assert scores["variance"][0] == pytest.approx(1.5**2 * np.square(estimator).sum())


@pytest.mark.parametrize("lam", [0, 1e-20, 1.0])
def test_columns_of_wildly_different_scales_keep_every_digit(lam):
    x, y = oracles.random_problem("tall", 5)
    x = x * [1e-12, 1e15, 1, 1e-6, 1e9]
    with mpmath.workprec(400):
        a, b = mpmath.matrix(x.tolist()), mpmath.matrix(y.tolist())
        expected = [float(v) for v in mpmath.lu_solve(a.T * a + lam * mpmath.eye(5), a.T * b)]
    np.testing.assert_allclose(
        ridge.coefficients(fitted(x, y)[0], np.array([lam]))[0], expected, rtol=1e-10
    )


@pytest.mark.parametrize("lam", [0, 1.0])
def test_large_twins_do_not_swamp_a_small_column(lam):
    x, y = oracles.random_problem("tall", 7)
    x = x * [1e-9, 1, 1e9, 1, 1e3]
    # Twins that share a weight equally are one column of √2 times the size.
    (expected,) = ridge.coefficients(
        fitted(x * [1, 1, 2**0.5, 1, 1], y, intercept=True)[0], np.array([lam])
    )
    expected[2] /= 2**0.5
    spectrum, _ = fitted(np.column_stack([x, x[:, 2]]), y, intercept=True)
    np.testing.assert_allclose(
        ridge.coefficients(spectrum, np.array([lam]))[0], [*expected, expected[2]], rtol=1e-9
    )


@pytest.mark.parametrize("outlier", ["value", "weight"])
def test_leave_one_out_with_a_row_that_dominates(outlier):
    (x, y), weights = oracles.random_problem("tall", 8), np.ones(30)
    if outlier == "value":
        x[3, 0] = 999_999_999
    else:
        weights[3] = 1e12
    spectrum, rows = fitted(x, y, weights, intercept=True)
    expected = [oracles.leave_one_out(x, y, lam, weights) for lam in (0, 1)]
    np.testing.assert_allclose(
        loo_mse(spectrum, [rows], np.array([0.0, 1]))[0], expected, rtol=1e-6
    )


def test_a_negative_lambda_follows_the_formula_and_a_pole_has_no_fit():
    spectrum, _ = fitted(np.diag([2.0, 1.0]), [1.0, 1.0])
    slopes = ridge.coefficients(spectrum, np.array([-0.5, -2.0, -1.0]))
    np.testing.assert_allclose(slopes[:2], [[2 / 3.5, 2], [1, -1]])
    assert np.isnan(slopes[2]).all()
    assert [ridge.has_minimum(spectrum, lam) for lam in (-0.5, -1, -2)] == [True, False, False]


def test_streaming_in_blocks_equals_one_block():
    x, y = oracles.random_problem("tall", 6)
    values, weights = np.column_stack([x + 1e9, y]), row_weights(30, True)
    blocks = [
        Rows(values[i : i + 7], weights[i : i + 7], np.arange(30)[i : i + 7] % 4)
        for i in range(0, 30, 7)
    ]
    factor = merge(factorise(blocks, True).folds)
    shifted = values - values[0]
    np.testing.assert_allclose(
        factor.r.T @ factor.r / weights.sum(),
        np.cov(shifted.T, aweights=weights, ddof=0),
        rtol=1e-11,
    )


@pytest.mark.skipif(np.finfo(np.longdouble).precision < 18, reason="no extended precision here")
@options
@pytest.mark.parametrize("seed", range(5))
def test_a_huge_residual_does_not_cost_the_weights_their_digits(intercept, seed):
    random = np.random.default_rng(seed)
    x, weights = np.vander(random.permutation(30), 6)[:, :-1].astype(float), row_weights(30, True)
    noise = 1e9 * random.normal(size=30)
    level, slopes = oracles.ridge(x, noise, 0, weights, intercept)
    y = x.sum(axis=1) + (noise - x @ slopes - level)
    spectrum, rows = fitted(x, y, weights, intercept)
    found = ridge.coefficients(refined(spectrum, [rows]), np.zeros(1))[0]
    with mpmath.workdps(60):
        design = oracles.precise(np.column_stack([x, np.ones(30)])[:, : 5 + intercept])
        weighted = design.T * oracles.precise(weights)
        exact = mpmath.lu_solve((weighted @ design).tolist(), (weighted @ y).tolist())
    np.testing.assert_allclose(found, np.array(list(exact), float)[:5], rtol=2e-8)


@pytest.mark.parametrize("tails", [30, 2], ids=["even leverages", "heavy tails"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_tall_tables_leave_one_out_keeps_its_digits_from_a_few_lambdas(
    monkeypatch, tails, weighted
):
    random = np.random.default_rng(0)
    lambdas = np.append(0, np.geomspace(1e-9, 1e8, 170))
    x = random.standard_t(tails, size=(6000, 3)) @ random.normal(size=(3, 12))
    x += 0.1 * random.normal(size=x.shape)
    weights = random.lognormal(size=6000) if weighted else None
    spectrum, rows = fitted(x, x.sum(axis=1) + random.normal(size=6000), weights, intercept=True)
    plain = loo_mse(spectrum, [rows], lambdas)
    monkeypatch.setattr(leave_one_out, "TALL", 0)
    interpolated = loo_mse(spectrum, [rows], lambdas)
    assert interpolated == pytest.approx(plain, rel=1e-9)
    assert not np.array_equal(interpolated, plain)


@pytest.mark.parametrize(("intercept", "standardize"), [(True, True), (False, False)])
def test_the_short_cuts_for_many_features_change_no_result(monkeypatch, intercept, standardize):
    random, lambdas = np.random.default_rng(0), np.array([0, 0.1, 30])
    x = (
        5
        + random.normal(size=(200, 4)) @ random.normal(size=(4, 30))
        + 0.1 * random.normal(size=(200, 30))
    )
    y, weights = x[:, 0] + random.normal(size=200), random.uniform(1, 3, 200)

    def results():
        found, rows = fitted(x, y, weights, intercept, standardize)
        errors = out_of_sample.kfold_mse(found, factorise([rows], intercept).folds, lambdas, False)
        return found.sigma, ridge.coefficients(found, lambdas), *errors

    plain = results()
    for module in ("rank", "out_of_sample"):
        monkeypatch.setattr(f"ridgelab.numerics.{module}.LARGE", 30)
    for quick, expected in zip(results(), plain, strict=True):
        assert quick == pytest.approx(expected, rel=1e-9) and not np.array_equal(quick, expected)
