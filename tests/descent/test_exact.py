import mpmath
import numpy as np
import pytest

import oracles
from helpers import fitted
from ridgelab import InputError
from ridgelab.descent.cell import in_exact
from ridgelab.descent.kernels import exact
from ridgelab.descent.kernels.history import exact_iterates, in_blocks
from ridgelab.descent.quadratic import Quadratic, quadratic
from ridgelab.descent.replay import Replay
from ridgelab.descent.run import Limits, RunSettings, joined

SHAPES = ["tall", "wide", "deficient"]


def run(x, y, lam, alpha, beta, epochs, tolerance=0.0, min_step=1e-16):
    spectrum, _ = fitted(x, y)
    problem = quadratic(spectrum, lam)
    limits = Limits(1.0, min_step, epochs, tolerance)
    result = joined(exact.stages(problem, alpha, beta, limits))
    steps = limits.ladder(beta)[result.rungs]
    errors = np.vstack([e for _, e, _ in exact_iterates(problem, in_blocks([steps], len(steps)))])
    return result, steps, spectrum.in_original_units(problem.minimiser.weights + errors)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("alpha", "beta"), [(0.1, 0.3), (0.4, 0.6), (0.9, 0.8)])
def test_every_rung_and_iterate_equals_a_600_bit_loop(shape, alpha, beta):
    x, y = oracles.random_problem(shape, 1)
    result, _, iterates = run(x, y, 0.7, alpha, beta, 40)
    with mpmath.workprec(600):
        x = oracles.precise(x)
        y = oracles.precise(y)
        rungs, expected, _ = oracles.armijo(x, y, 0.7, alpha, beta, 40)
        g = oracles.gradient(x, y, 0.7, expected[-1])
    assert result.rungs.tolist() == rungs
    assert (result.epochs, result.backtracks) == (40, sum(rungs))
    assert result.grad_norm == pytest.approx(float(g @ g) ** 0.5, rel=1e-9, abs=0)
    np.testing.assert_allclose(iterates, expected.astype(float), atol=1e-11)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("seed", range(8))
def test_each_step_passes_armijo_and_the_one_before_it_fails(shape, seed):
    random = np.random.default_rng(seed)
    alpha = random.uniform(0.05, 0.95)
    beta = random.choice([random.uniform(0.1, 0.9), 0.99])
    lam = random.choice([0, 0.01, 3])
    x, y = oracles.random_problem(shape, seed)
    result, steps, _ = run(x, y, lam, alpha, beta, 25, 1e-7)
    assert result.epochs > 5
    with mpmath.workprec(200):
        x = oracles.precise(x)
        y = oracles.precise(y)
        w = 0 * x[0]
        for step, rung in zip(steps.tolist(), result.rungs, strict=True):
            g = oracles.gradient(x, y, lam, w)
            value = oracles.objective(x, y, lam, w)
            passes = [
                value - oracles.objective(x, y, lam, w - g * t) >= (g @ g) * alpha * t
                for t in (step, step / beta)
            ]
            assert passes[0] and (rung == 0 or not passes[1])
            w = w - g * step


def test_a_component_below_the_range_of_float64_grows_back():
    # The stiff component starts at 1e-300, and each step of 1/2 multiplies it by -4.
    curvature = np.array([10.0, 1.0])
    start = np.array([1e-300, 1e150])
    problem = Quadratic.of(curvature, -start / curvature)
    result = joined(exact.stages(problem, 0.6, 0.5, Limits(1.0, 1e-16, 700, 0.0)))
    with mpmath.workprec(100):
        g = oracles.precise(start)
        h = oracles.precise(curvature)
        rungs = []
        for _ in range(700):
            rungs.append(next(j for j in range(60) if 0.5**j <= 0.8 * (g @ g) / (g @ (h * g))))
            g = g * (1 - h * 0.5 ** rungs[-1])
    assert rungs[:400] == [1] * 400 and max(rungs) > 1
    assert result.rungs.tolist() == rungs


@pytest.mark.parametrize("p", [1, 31, 32, 33, 63, 64, 65, 200])
@pytest.mark.parametrize("beta", [0.02, 0.7, 0.97, 0.971, 0.999])
def test_narrow_and_wide_problems_on_coarse_and_fine_ladders(p, beta):
    random = np.random.default_rng(p)
    curvature = 10 ** random.uniform(0, 4, p)
    start = random.normal(size=p)
    problem = Quadratic.of(curvature, -start / curvature)
    limits = Limits(1.0, 1e-9, 20, 0.0)
    result = joined(exact.stages(problem, 0.3, beta, limits))
    with mpmath.workprec(200):
        g = oracles.precise(start)
        h = oracles.precise(curvature)
        for rung in result.rungs.tolist():
            step = beta**rung
            assert step <= 1.4 * (g @ g) / (g @ (h * g)) < (step / beta if rung else np.inf)
            g = g * (1 - h * step)
    assert result.epochs == 20
    assert result.grad_norm == pytest.approx(float(g @ g) ** 0.5, rel=1e-6, abs=0)


def test_runs_that_share_a_call_equal_runs_alone():
    problem = quadratic(fitted(*oracles.random_problem("tall", 2))[0], 0.1)
    alphas = np.linspace(0.05, 0.95, 37).tolist()
    limits = Limits(1.0, 1e-16, 150, 1e-6)
    together = exact.descend(problem, alphas, 0.7, limits)
    alone = [exact.descend(problem, [alpha], 0.7, limits)[0] for alpha in alphas]
    ends = [
        [(r.status, r.epochs, r.backtracks, r.grad_norm) for r in rs] for rs in (together, alone)
    ]
    assert ends[0] == ends[1]
    assert {r.status for r in together} == {"converged", "max_epochs"}


def test_an_easy_problem_converges_to_a_zero_gradient():
    result, _, _ = run(np.diag([1.0, 1.1]), [1.0, 2.0], 0, 0.3, 0.7, 10_000)
    assert (result.status, result.grad_norm) == ("converged", 0)
    assert 100 < result.epochs < 10_000


def test_a_zero_target_has_converged_before_it_starts():
    result, _, _ = run(np.eye(2), [0.0, 0.0], 1, 0.5, 0.5, 10)
    assert (result.status, result.epochs, result.backtracks) == ("converged", 0, 0)


def test_underflow_counts_the_backtracks_down_to_the_floor():
    result, _, _ = run(1e3 * np.eye(2), [1.0, 2.0], 0, 0.5, 0.5, 10, min_step=1e-3)
    assert (result.status, result.epochs, result.backtracks) == ("step_underflow", 0, 10)


def test_a_problem_with_no_minimum_is_refused():
    barely = quadratic(fitted(np.diag([2.0, 1.0]), [1.0, 1.0])[0], -0.5)
    assert barely.minimiser.weights[1] ** 2 == pytest.approx(4)
    for x, lam in (
        (np.diag([2.0, 1.0]), -1.0),
        (np.diag([2.0, 1.0]), -2.0),
        (np.ones((2, 2)), -0.01),
    ):
        with pytest.raises(InputError, match="no minimum"):
            quadratic(fitted(x, [1.0, 1.0])[0], lam)


def test_thinning_keeps_the_envelope():
    problem = quadratic(fitted(*oracles.reference_data())[0], 1.2)
    replay = Replay(
        in_exact(problem, RunSettings(1.0, 1e-16, 39_999, 0.0), 0.4, 0.6), problem, None
    )
    (history, _) = replay.history()
    (thinned, _) = replay.history(thin=True)
    result = replay.cell.run
    kept = np.full(40_000, np.nan)
    kept[thinned.epoch] = thinned.grad_norm
    assert np.isfinite(kept).sum() < 1000
    assert history.grad_norm.iloc[-1] == pytest.approx(result.grad_norm, rel=1e-8)
    for extreme in (np.nanmax, np.nanmin):
        np.testing.assert_array_equal(
            *(extreme(v.reshape(-1, 200), axis=1) for v in (kept, history.grad_norm.to_numpy()))
        )
