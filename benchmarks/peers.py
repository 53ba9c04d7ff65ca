"""Other ways to run Armijo descent for a number of epochs. Each returns its count of backtracks."""

from functools import cache

import numba
import numpy as np
from scipy.special import expit


def numpy_loop(x, y, lam, alpha, beta, epochs):
    """The obvious loop."""

    def cost(w):
        misfit = x @ w - y
        return misfit @ misfit + lam * (w @ w)

    w = np.zeros(x.shape[1])
    backtracks = 0
    for _ in range(epochs):
        slope = 2 * (x.T @ (x @ w - y) + lam * w)
        here = cost(w)
        promised = alpha * (slope @ slope)
        step = 1.0
        while here - cost(w - step * slope) < step * promised:
            step = step * beta
            backtracks = backtracks + 1
        w -= step * slope
    return backtracks


def logistic_loop(x, y, lam, alpha, beta, epochs):
    """The obvious loop on the logistic deviance. The last column is the intercept's."""

    def cost(w):
        eta = x @ w
        return 2 * (np.logaddexp(0, eta).sum() - y @ eta) + lam * (w[:-1] @ w[:-1])

    w = np.zeros(x.shape[1])
    backtracks = 0
    for _ in range(epochs):
        slope = 2 * (x.T @ (expit(x @ w) - y) + lam * np.append(w[:-1], 0))
        here = cost(w)
        promised = alpha * (slope @ slope)
        step = 1.0
        while here - cost(w - step * slope) < step * promised:
            step = step * beta
            backtracks = backtracks + 1
        w -= step * slope
    return backtracks


def gram_loop(x, y, lam, alpha, beta, epochs):
    """The same loop compiled, with J = wᵀAw − 2bᵀw at O(p²) a trial and no allocation."""
    return _gram_loop(x.T @ x + lam * np.eye(x.shape[1]), x.T @ y, alpha, beta, epochs)


@numba.njit
def _gram_loop(a, b, alpha, beta, epochs):
    w, trial, product, slope = [np.zeros(len(b)) for _ in range(4)]
    here = 0.0
    backtracks = 0
    for _ in range(epochs):
        for i in range(len(b)):
            slope[i] = 2 * (product[i] - b[i])
        promised = alpha * np.dot(slope, slope)
        step = 1.0
        while True:
            for i in range(len(b)):
                trial[i] = w[i] - step * slope[i]
            np.dot(a, trial, product)
            there = 0.0
            for i in range(len(b)):
                there += trial[i] * (product[i] - 2 * b[i])
            if here - there >= step * promised:
                break
            step = step * beta
            backtracks = backtracks + 1
        w[:] = trial
        here = there
    return backtracks


def optimistix_loop(x, y, lam, alpha, beta, epochs):
    """Optimistix's `BacktrackingArmijo`, stepped inside one compiled loop."""
    return int(_optimistix()(x, y, lam, alpha, beta, epochs))


@cache
def _optimistix():
    import jax
    import jax.numpy as jnp
    import optimistix

    jax.config.update("jax_enable_x64", True)

    class Solver(optimistix.AbstractGradientDescent):
        search: optimistix.BacktrackingArmijo
        descent = optimistix.SteepestDescent()
        rtol = atol = 0.0
        norm = staticmethod(optimistix.two_norm)

    @jax.jit
    def run(x, y, lam, alpha, beta, epochs):
        def cost(w, _):
            return jnp.sum((x @ w - y) ** 2) + lam * w @ w, None

        def trial(carry):
            w, state, accepted, tried = carry
            w, state, _ = solver.step(cost, w, None, {}, state, frozenset())
            return w, state, accepted + (state.search_state.step_size == 1), tried + 1

        solver = Solver(optimistix.BacktrackingArmijo(beta, alpha, 1.0))
        start = jnp.zeros(x.shape[1])
        scalar = jax.ShapeDtypeStruct((), jnp.float64)
        state = solver.init(cost, start, None, {}, scalar, None, frozenset())
        # Its first step only evaluates the starting point, and is always accepted.
        *_, accepted, tried = jax.lax.while_loop(
            lambda c: c[2] <= epochs, trial, (start, state, 0, 0)
        )
        return tried - accepted

    return run
