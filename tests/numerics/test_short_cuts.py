"""Each quicker way of the numerics, beside the plain one."""

import numpy as np
import pytest

import oracles
from helpers import dense_rows, fitted
from ridgelab.design.terms.curve import Curve
from ridgelab.design.terms.term import Edges
from ridgelab.numerics import factor, out_of_sample
from ridgelab.numerics.out_of_sample import Reach
from ridgelab.numerics.rows import Rows
from ridgelab.regression import newton
from ridgelab.regression.backends import dense
from ridgelab.regression.backends.information import DRIFT, Information
from ridgelab.regression.backends.inverse import RowInverse, inverse_of
from ridgelab.regression.search import screening
from ridgelab.regression.solvers.penalized import PenalizedLoss

EDGES = {
    "even": np.linspace(-3, 3, 65),
    "crowded": np.geomspace(1e-12, 1e9, 65),
    "far from zero": 1.7e9 + np.arange(40.0),
    "two": np.array([0.0, 1.0]),
    "one": np.array([2.0]),
}


@pytest.mark.parametrize("edges", EDGES.values(), ids=EDGES)
def test_a_table_of_buckets_answers_as_a_binary_search(edges):
    random = np.random.default_rng(0)
    near = [edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)]
    spread = random.choice(edges, 3000) * random.lognormal(size=3000)
    values = np.concatenate([*near, spread, -spread, [np.inf, -np.inf, 1e300]])
    np.testing.assert_array_equal(Edges(edges).below(values), edges.searchsorted(values))

    heights = np.sort(random.random(len(edges)))
    found = Edges(edges).interpolated(values, heights)
    np.testing.assert_allclose(found, np.interp(values, edges, heights), rtol=0, atol=1e-14)


@pytest.mark.parametrize("rows", [50, 5000])
def test_a_curve_has_the_cosines_of_its_definition(rows):
    values = np.random.default_rng(0).lognormal(size=rows)
    knots, places = Curve.knots_of(values[: rows // 2])
    values[3] = np.nan
    frequencies = np.array([1, 2, 7, 144])
    curve = Curve(
        name="x",
        columns=(0,),
        knots=knots,
        places=places,
        frequencies=frequencies.tolist(),
        decay=0.5,
    )
    waves = np.cos(np.pi * np.outer(frequencies, np.interp(values, knots, places)))
    expected = np.nan_to_num(waves) / np.sqrt(frequencies)[:, None]
    np.testing.assert_allclose(curve.encode([values]), expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize(("rows", "within"), [(3000, 1e-9), (40_000, 0.01)])
def test_bins_keep_the_evidence_for_fine_waves(rows, within):
    random = np.random.default_rng(0)
    values = np.where(random.random(rows) < 0.3, 0.5, random.random(rows))
    gradients = 0.3 * np.cos(100 * np.pi * values) + random.normal(size=rows)
    waves = np.cos(np.pi * np.outer(np.arange(49, 145), values))
    plain = screening.evidence(waves @ gradients, np.square(waves) @ np.square(gradients))
    bins = screening.Bins.of(values)
    assert plain > 5
    assert bins.evidence(waves[:, bins.middles], gradients) == pytest.approx(plain, rel=within)


def test_halving_a_triangle_keeps_each_features_degrees_of_freedom():
    x = np.random.default_rng(0).normal(size=(200, 301))
    information = x.T @ x
    penalty = np.array([3.0, 50.0])[np.arange(301) % 2]
    hat = np.linalg.solve(information + np.diag(penalty), information)
    found = 1 - inverse_of(information, penalty).lost_df
    np.testing.assert_allclose(found, hat.diagonal(), rtol=1e-9)


@pytest.mark.parametrize("lambdas", [[2.0], [2.0, 40.0]])
def test_leverages_in_float32_are_those_of_the_hat_matrix(lambdas):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 11)) * np.geomspace(0.1, 10, 11) + 5
    x[:, 3] = x[:, 4]
    spectrum, _ = fitted(x, random.normal(size=300), intercept=True)
    centred = x - x.mean(axis=0)
    for lam, found in zip(lambdas, Reach(spectrum, np.array(lambdas)).of(centred.T), strict=True):
        hat = centred @ np.linalg.solve(centred.T @ centred + lam * np.eye(11), centred.T)
        np.testing.assert_allclose(found, hat.diagonal() + 1 / 300, rtol=1e-5)


@pytest.mark.parametrize("noise", [1, 1e-2, 1e-4, 1e-8])
def test_the_gram_matrix_serves_only_where_it_keeps_the_digits(noise):
    random = np.random.default_rng(0)
    values = random.normal(size=(12_000, 1)) + noise * random.normal(size=(12_000, 10))
    rows = Rows(values, np.ones(12_000), np.zeros(12_000, int))
    quick, plain = (factor.by_part([rows], True, quick)[0].r for quick in (True, False))
    sigmas = (np.linalg.svd(r, compute_uv=False) for r in (quick, plain))
    np.testing.assert_allclose(*sigmas, rtol=1e-10)


@pytest.mark.parametrize("standardize", [False, True])
def test_folds_of_dummies_that_repeat_each_other_are_scored_alike_by_their_gram_matrix(
    monkeypatch, standardize
):
    random = np.random.default_rng(0)
    dummies = np.eye(6)[np.append(5, random.integers(5, size=119))]  # the last level has one row
    x = np.column_stack([dummies, random.normal(size=(120, 3))])
    spectrum, rows = fitted(x, x @ np.arange(9) + random.normal(size=120), None, True, standardize)
    folds = factor.factorise([rows], intercept=True).folds
    lambdas = np.array([0, 0.01, 3])
    plain, _ = out_of_sample.kfold_mse(spectrum, folds, lambdas, ordered=False)
    monkeypatch.setattr(out_of_sample, "LARGE", 0)
    monkeypatch.delattr(out_of_sample, "merge")
    quick, _ = out_of_sample.kfold_mse(spectrum, folds, lambdas, ordered=False)
    np.testing.assert_allclose(quick, plain, rtol=1e-9)


def test_replacing_some_rows_keeps_the_information_within_its_drift():
    random = np.random.default_rng(0)
    x = random.normal(size=(500, 6))
    x[20:, 0] = 0
    first = random.uniform(1, 2, 500)
    then = first * np.where(np.arange(500) < 20, 1e-6, random.uniform(0.95, 1.05, 500))
    found = Information.of(x, first[None], x.dtype).updated(x, then[None])
    ratios = np.linalg.eigvals(np.linalg.solve(x.T * then @ x, found.matrices[0]))
    assert 1e-6 < np.abs(ratios - 1).max() < DRIFT


def with_constant(family, x, y, folds=1):
    return dense_rows(family, np.column_stack([np.ones(len(y)), x]), y, intercept=0, folds=folds)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("small", "within"), [(np.inf, 1e-7), (0, 1e-4)])
def test_folds_that_follow_a_path_equal_refits(monkeypatch, family, ordered, small, within):
    monkeypatch.setattr(dense, "SMALL", small)
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=(240, 4)), np.arange(240) < 6])
    y = (x[:, 0] + random.logistic(size=240) > 0).astype(float)
    y[:6] = [1, 0, 0, 0, 0, 0]  # a level that one fold's absence separates
    rows = with_constant(family, x, y, folds=4)
    problem = PenalizedLoss(rows, unit_penalty=np.append(0, np.ones(5)))
    lambdas = np.geomspace(100, 1e-3, 11)
    refits = problem.refits(ordered)
    found = []
    for lam in lambdas:
        whole = newton.minimize(rows, problem.penalty(lam))
        points = [each.beside(lam, whole.theta, whole.inverse) for each in refits]
        errors = [each.held_out.mean_deviance(at) for each, at in zip(refits, points, strict=True)]
        found.append(np.mean(errors))

    def deviance(lam, fold):
        seen = rows.parts < fold if ordered else rows.parts != fold
        intercept, *slopes = oracles.glm(family, x[seen], y[seen], lam)
        tested = rows.parts == fold
        return oracles.deviance(family, intercept + x[tested] @ slopes, y[tested]).mean()

    folds = range(int(ordered), 4)
    expected = [np.mean([deviance(lam, fold) for fold in folds]) for lam in lambdas]
    np.testing.assert_allclose(found, expected, rtol=within)


def test_separated_classes_are_recognised_in_a_few_steps(monkeypatch):
    x = np.random.default_rng(0).normal(size=(200, 3))
    x[:, 0] += np.sign(x[:, 0])
    steps = []
    step_length = newton._step_length
    monkeypatch.setattr(
        newton, "_step_length", lambda *given: steps.append(1) or step_length(*given)
    )
    assert newton.minimize(
        with_constant("binomial", x, (x[:, 0] > 0).astype(float)), np.zeros(4)
    ).diverged
    assert 0 < len(steps) <= 3


@pytest.mark.parametrize("far", [10, 1e4, 1e7])
def test_a_far_row_on_its_own_side_is_no_separation(far):
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 1))
    y = (x[:, 0] + random.logistic(size=200) > 0).astype(float)
    x[0] = far
    y[0] = 1
    found = newton.minimize(with_constant("binomial", (x - x.mean()) / x.std(), y), np.zeros(2))
    assert not found.diverged
    level, slope = found.theta[0] / [1, x.std()]
    coefficients = level - slope * x.mean(), slope
    np.testing.assert_allclose(coefficients, oracles.glm("binomial", x[1:], y[1:], 0), 1e-2)


def test_the_inverse_by_rows_is_that_of_the_hessian():
    random = np.random.default_rng(0)
    rows = random.normal(size=(20, 70))
    penalty = np.append(0, random.lognormal(size=69))
    right = random.normal(size=(2, 70))
    inverse = np.linalg.inv(rows.T @ rows + np.diag(penalty))
    found = RowInverse.of(rows, penalty, classes=1)
    np.testing.assert_allclose(found.solve(right), right @ inverse, atol=1e-5)
    np.testing.assert_allclose(found.lost_df, penalty * inverse.diagonal(), atol=1e-5)
