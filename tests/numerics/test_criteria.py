import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.signal import find_peaks

import oracles
import ridgelab
from helpers import fitted
from ridgelab.numerics import criteria, folds, path
from ridgelab.numerics.path import l_curve_curvature, search_grid
from ridgelab.numerics.spectrum import decompose


def collinear(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=(25, 2)) @ random.normal(size=(2, 6)) + 0.05 * random.normal(
        size=(25, 6)
    )
    return x, x @ random.normal(size=6) + random.normal(size=25)


@pytest.mark.parametrize("seed", range(4))
def test_the_leave_one_out_optimum_is_that_of_brute_force(seed):
    x, y = collinear(seed)
    fit = ridgelab.choose_lambda(x, y, standardize=False)
    score = lambda log: oracles.leave_one_out(x, y, np.exp(log))  # noqa: E731
    best = minimize_scalar(score, np.log(fit.lam) + np.array([-0.5, 0, 0.5]), tol=1e-10)
    assert fit.lam == pytest.approx(np.exp(best.x), rel=1e-4)
    assert best.fun <= min(map(score, np.linspace(-12, 12, 25)))


def test_the_l_curve_corner_is_where_finite_differences_put_it():
    x, y = collinear(0)
    logs = np.linspace(-6, 6, 2401)
    fits = np.array([oracles.ridge(x, y, lam, intercept=False)[1] for lam in np.exp(logs)])
    a, b = (np.gradient(np.log(np.linalg.norm(v, axis=1)), logs) for v in (fits @ x.T - y, fits))
    curvature = (a * np.gradient(b, logs) - b * np.gradient(a, logs)) / np.hypot(a, b) ** 3
    ours = l_curve_curvature(fitted(x, y)[0], np.exp(logs))
    np.testing.assert_allclose(ours[2:-2], curvature[2:-2], atol=1e-3 * curvature.max())
    corner = ridgelab.choose_lambda(x, y, criterion="l_curve", intercept=False, standardize=False)
    peaks = 2 + find_peaks(curvature[2:-2], prominence=0.01)[0]
    assert np.log(corner.lam) == pytest.approx(logs[peaks[curvature[peaks].argmax()]], abs=0.006)


def test_the_one_standard_error_rule_lands_one_standard_error_up():
    x, y = collinear(1)
    lambdas = ridgelab.choose_lambda(x, y, standardize=False, folds=5).lambdas
    parts = folds.at_random(25, 0, 5, 0)

    def errors(lam):
        fits = [oracles.ridge(x[parts != k], y[parts != k], lam) for k in range(5)]
        return np.array(
            [np.square(y - c - x @ w)[parts == k].mean() for k, (c, w) in enumerate(fits)]
        )

    best = errors(lambdas["kfold"])
    assert lambdas["kfold_1se"] > lambdas["kfold"]
    assert errors(lambdas["kfold_1se"]).mean() == pytest.approx(
        best.mean() + best.std(ddof=1) / 5**0.5, rel=1e-5
    )


def test_the_search_range_follows_the_units():
    x, y = collinear(2)
    small, large = (search_grid(fitted(x * unit, y)[0]) for unit in (1, 1e7))
    np.testing.assert_allclose(large, small * 1e14)


def test_a_nan_is_never_the_best():
    lambdas = np.geomspace(1, 1e4, 41)
    curve = 1 + np.square(np.log(lambdas / 30))
    curve[[0, 12]] = np.nan
    assert path.minimum(lambdas, curve).lam == pytest.approx(30)
    assert path.minimum(lambdas, curve * np.nan) is None


@pytest.mark.parametrize(("rows", "columns"), [(25, 2), (7, 6)])
def test_plug_in_rules_are_undefined_on_too_little_data(rows, columns):
    x, y = collinear(3)
    lambdas = ridgelab.choose_lambda(x[:rows, :columns], y[:rows]).lambdas
    assert lambdas["hkb"] is None and lambdas["lawless_wang"] is None and lambdas["loo"] > 0


@pytest.mark.parametrize("overlap", [0, 1])
def test_lawless_wang_counts_the_penalised_columns(overlap):
    # The unpenalised column is nonzero only where the others are zero, unless they overlap.
    random = np.random.default_rng(0)
    x = random.normal(size=(30, 5))
    x[3:, 0] *= overlap
    x[:3, 1:] = 0
    y = x.sum(axis=1) + random.normal(size=30)
    spectrum = decompose(fitted(x, y)[0].train, intercept=False, standardize=False, unpenalized=[0])

    rest = np.column_stack([x[:, 1:], y])
    rest -= np.outer(x[:, 0], x[:, 0] @ rest) / (x[:, 0] @ x[:, 0])
    z, target = rest[:, :-1], rest[:, -1]
    explained = z @ np.linalg.lstsq(z, target)[0]
    noise = np.square(target - explained).sum() / 25
    expected = 2 * noise * np.square(z).sum(axis=0).mean() / (explained @ explained)
    assert criteria.lawless_wang(spectrum, None).lam == pytest.approx(expected)
