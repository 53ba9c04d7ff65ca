import numpy as np
import pytest

import oracles
from helpers import fitted
from ridgelab.descent.kernels import float64
from ridgelab.descent.quadratic import quadratic
from ridgelab.descent.run import Limits, joined


def descend(*arguments, **options):
    return joined(float64.stages(*arguments, **options))


def prepared(x, y, lam):
    spectrum, rows = fitted(x, y)
    return float64.Textbook.of(quadratic(spectrum, lam), float64.matrices(spectrum, [rows]))


@pytest.mark.parametrize("shape", ["tall", "wide", "deficient"])
def test_far_from_the_minimum_it_is_the_plain_loop(shape):
    x, y = oracles.random_problem(shape, 3)
    textbook = prepared(x, y, 0.5)
    limits = Limits(1.0, 1e-16, 500, 0.01)
    result = descend(textbook, 0.3, 0.6, limits)
    rungs, iterates, _ = oracles.armijo(x, y, 0.5, 0.3, 0.6, 500, 0.01)
    assert result.rungs.tolist() == rungs
    steps = np.append(limits.ladder(0.6)[result.rungs], np.nan)
    ((_, errors, norms),) = float64.iterates(textbook, [steps])
    weights = (errors + textbook.exact.minimiser.weights) @ textbook.basis.T
    np.testing.assert_allclose(weights, iterates, atol=1e-10)
    assert norms[-1] == pytest.approx(result.grad_norm, rel=1e-14)


@pytest.mark.parametrize("shape", ["tall", "wide", "deficient"])
@pytest.mark.parametrize("seed", range(12))
def test_the_shortcut_changes_nothing_even_where_rounding_decides(shape, seed):
    random = np.random.default_rng(seed)
    x, y = oracles.random_problem(shape, seed)
    textbook = prepared(x, y + random.choice([0, 1e4]), random.choice([0, 0.1, 10]))
    settings = (*random.uniform(0.05, 0.95, 2), Limits(1.0, 1e-16, 20_000, 0.0))
    fast, plain = (descend(textbook, *settings, shortcut=s) for s in (True, False))
    assert fast.rungs.tolist() == plain.rungs.tolist()
    assert (fast.status, fast.backtracks, fast.grad_norm) == (
        plain.status,
        plain.backtracks,
        plain.grad_norm,
    )


def test_a_tall_table_is_solved_through_its_factor():
    random = np.random.default_rng(0)
    x = random.normal(size=(40_000, 3)) * [1, 2, 3]
    y = x.sum(axis=1) + random.normal(size=len(x))
    textbook = prepared(x, y, 5.0)
    assert textbook.data.columns.shape == (3, 8)
    result = descend(textbook, 0.4, 0.5, Limits(1.0, 1e-16, 20, 0.0))
    assert result.rungs.tolist() == oracles.armijo(x, y, 5.0, 0.4, 0.5, 20)[0]


def test_a_step_that_moves_nothing_is_a_stall():
    textbook = prepared(*oracles.random_problem("tall", 0), 1.0)
    # So small an α demands no decrease at all, which a step too short to change w delivers.
    result = descend(textbook, 1e-320, 0.3, Limits(1e-3, 1e-30, 10**6, 0.0))
    assert result.status == "stalled" and result.epochs < 10**5
