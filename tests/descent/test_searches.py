"""Each search in its kernel and in the general loop, beside a textbook loop."""

from functools import partial
from itertools import product

import mpmath
import numpy as np
import pytest

import oracles
import ridgelab
from helpers import fitted, slow_but
from ridgelab.config import schema
from ridgelab.descent import cell
from ridgelab.descent.directions import Direction
from ridgelab.descent.kernels.choice import Kernel, kernel_for
from ridgelab.descent.loop import Loop
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method, NamedSearch
from ridgelab.descent.quadratic import Quadratic, quadratic
from ridgelab.descent.replay import Replay
from ridgelab.descent.run import Limits, RunSettings
from ridgelab.descent.searches import SEARCHES

REFERENCE = quadratic(fitted(*oracles.reference_data())[0], 1.2)
each_search = pytest.mark.parametrize("name", slow_but(["armijo", "warm"], SEARCHES))


def counts(run):
    return run.status, run.epochs, run.backtracks, run.calls


def textbook(name, x, y, lam, start, *settings):
    with mpmath.workprec(150):
        given = oracles.precise(x), oracles.precise(y), lam
        f = partial(oracles.objective, *given)
        df = partial(oracles.gradient, *given)
        w, costs = oracles.line_search(name, f, df, oracles.precise(start), *settings)
    return w.astype(float), costs


def test_the_config_knows_every_search():
    assert list(SEARCHES) == schema.SEARCHES


@each_search
@pytest.mark.parametrize("shape", ["tall", "wide"])
def test_counts_equal_a_textbook_loop_in_extended_precision(name, shape):
    x, y = oracles.random_problem(shape, 3)
    problem = quadratic(fitted(x, y)[0], 2.0)
    method = Method(NamedSearch(name, 10))
    for alpha, beta, step in [(0.1, 0.3, 1.0), (0.4, 0.7, 0.3), (0.7, 0.55, 9.0), (0.2, 0.4, 1e-5)]:
        limits = Limits(step, 1e-16, 40, 1e-2)
        _, expected = textbook(name, x, y, 2.0, 0 * x[0], alpha, beta, step, 1e-2, 40)
        assert counts(kernel_for(method, problem, limits).descend([alpha], beta)[0]) == expected
        assert counts(Kernel(method, problem, limits).run(alpha, beta)) == expected


@pytest.mark.slow
@each_search
def test_a_kernel_equals_its_general_loop_on_whole_runs_that_are_not_chaotic(name):
    method = Method(NamedSearch(name, 10))
    limits = Limits(1.0, 1e-16, 6000, 1.0)
    compared = 0
    nudged = REFERENCE.nudged(1 + 1e-12)
    if name == "interpolating":  # whose steps follow the gradient, so that long runs are chaotic
        limits = limits.within(40)
    for alpha, beta in product([0.1, 0.2, 0.8], [0.2, 0.7, 0.8]):
        fast, other = (
            kernel_for(method, p, limits).descend([alpha], beta)[0] for p in (REFERENCE, nudged)
        )
        if name == "interpolating" and beta < 2 * alpha - 1:
            # No step exists, and rounding decides the parabolas in the last, narrow brackets.
            assert (fast.status, fast.epochs) == ("step_underflow", 0)
        elif fast.grad_norm == pytest.approx(other.grad_norm, rel=1e-6):
            general = Kernel(method, REFERENCE, limits).run(alpha, beta)
            assert counts(fast) == counts(general)
            compared += 1
    assert compared >= 3


class Soft(Objective):
    """J(w) = Σ log cosh(Aw − b), which is no quadratic."""

    a, b = oracles.random_problem("tall", 1)

    def value(self, w):
        z = self.a @ w - self.b
        return np.logaddexp(z, -z).sum()

    def gradient(self, w):
        return self.a.T @ np.tanh(self.a @ w - self.b)


@each_search
def test_the_general_loop_assumes_no_quadratic(name):
    soft = Soft(start=np.zeros(5))
    search = SEARCHES[name].of(0.2, 0.6, Limits(1.0, 1e-16, 0, 0.0), memory=10)
    loop = Loop(soft, Direction.of(len(soft.start)), search, goal=0.05, min_step=1e-16)
    w, expected = oracles.line_search(
        name, soft.value, soft.gradient, soft.start, 0.2, 0.6, 1.0, 0.05, 40
    )
    assert counts(loop.until(40)) == expected and expected[1] > 10
    np.testing.assert_allclose(loop.point, w, atol=1e-6)


@each_search
@pytest.mark.parametrize("step", [1.0, "1000/L", "1024/L"])
def test_a_run_in_stages_replays_to_its_own_end(name, step, monkeypatch):
    """From those multiples of 1/L, one step all but removes the stiffest component."""
    settings = RunSettings(step, 1e-16, 3000, 0.0)
    method = Method(NamedSearch(name, 10))
    for beta in (0.1, 0.5, 0.9):
        whole = cell.in_exact(REFERENCE, settings, 0.52, beta, method)
        with monkeypatch.context() as patch:
            patch.setattr("ridgelab.descent.run.STAGE", 700)
            staged = cell.in_exact(REFERENCE, settings, 0.52, beta, method)
            history, _ = Replay(staged, REFERENCE, None).history()
        assert counts(staged.run) == counts(whole.run) and len(history) == 3001
        assert history.grad_norm.iloc[-1] == pytest.approx(whole.run.grad_norm, rel=1e-6, abs=0)


@each_search
@pytest.mark.parametrize("scale", [1e-80, 1, 1e80])
def test_an_easy_problem_runs_down_to_a_gradient_of_zero(name, scale):
    problem = Quadratic.of(np.array([1.0, 0.7, 0.31]) * scale, np.ones(3))
    limits = Limits(1.9 / scale, 1e-150, 100_000, 0.0)
    run = kernel_for(Method(NamedSearch(name, 10)), problem, limits).run(0.3, 0.6)
    assert (run.status, run.grad_norm) == ("converged", 0) and run.epochs > 100


@each_search
def test_a_search_with_no_step_above_the_floor_underflows(name):
    method = Method(NamedSearch(name, 10))
    limits = Limits(1.0, 1e-3, 10, 0.0)
    general = Kernel(method, REFERENCE, limits).run(0.5, 0.5)
    assert counts(kernel_for(method, REFERENCE, limits).descend([0.5], 0.5)[0]) == counts(general)
    assert (general.status, general.epochs) == ("step_underflow", 0)


@each_search
@pytest.mark.parametrize("arithmetic", ["exact", "float64"])
@pytest.mark.parametrize(("shape", "lam"), [("tall", 1.0), ("wide", 1.0), ("deficient", 0.0)])
def test_descent_from_any_start_ends_where_the_textbook_does(name, arithmetic, shape, lam):
    x, y = oracles.random_problem(shape, 5)
    start = np.linspace(-1, 2, x.shape[1])
    plain = {"intercept": False, "standardize": False}
    given = {"search": name, "start": start, "arithmetic": arithmetic, "max_epochs": 25, **plain}
    run = ridgelab.descend(x, y, lam=lam, alpha=0.3, beta=0.6, tolerance=0, **given)
    w, expected = textbook(name, x, y, lam, start, 0.3, 0.6, 1.0, 0, 25)
    assert counts(run) == expected
    np.testing.assert_allclose(run.coefficients, w, atol=1e-7)
    assert run.history.objective[0] == pytest.approx(oracles.objective(x, y, lam, start))


def test_an_atlas_of_bare_eigenvalues():
    cells = ridgelab.atlas(
        REFERENCE.spectrum.curvature,
        REFERENCE.spectrum.gradient,
        [0.4, 0.7],
        [0.6, 0.8],
        tolerance=1e-3,
    )
    loops = cells.set_index(["alpha", "beta"]).eval("epochs + backtracks")
    assert (loops[0.4, 0.6], loops[0.7, 0.8], len(loops)) == (153_990, 122_352, 4)
    flat = ridgelab.atlas([4, 0], [1, 0], 0.3, 0.5, search="wolfe", initial_step="1/L")
    assert flat[["status", "epochs", "calls"]].values.tolist() == [["converged", 1, 4]]


@pytest.mark.parametrize(
    ("eigenvalues", "gradient", "options", "cause"),
    [
        ([1, -1], [1, 1], {}, "must be positive"),
        ([1, 0], [1, 1], {}, "must be positive"),
        ([1, 2], [1], {}, "one entry for each"),
        ([1, np.nan], [1, 1], {}, "finite"),
        ([1, 2], [1, 1], {"search": "wolf"}, "Did you mean 'wolfe'"),
        ([1, 2], [1, 1], {"initial_step": "10/M"}, "multiple of 1/L"),
    ],
)
def test_a_bad_spectrum_is_refused(eigenvalues, gradient, options, cause):
    with pytest.raises(ridgelab.InputError, match=cause):
        ridgelab.atlas(eigenvalues, gradient, [0.5], [0.5], **options)
