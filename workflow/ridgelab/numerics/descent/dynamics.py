"""Measurements that explain why one (α, β) is faster than another."""

import numpy as np

from ridgelab.numerics.descent.objective import HessianSpectrum, Objective
from ridgelab.numerics.rows import Array

WINDOW = 2000
"""The epochs in which to look for a cycle, from the middle of a run, and for oscillation."""
LONGEST_CYCLE = 64
LOCKED = 0.95
"""The share of epochs that must repeat the step of one period earlier."""
SHAKE = 1e-7


def flow_time(spectrum: HessianSpectrum, goal: float) -> float:
    """Return when gradient flow, the limit of tiny steps, has ‖g·exp(−h·T)‖ down to the goal."""
    first = float(np.linalg.norm(spectrum.gradient))
    if first <= goal:
        return 0.0
    low, high = np.log(first / goal) / np.array([spectrum.lipschitz, spectrum.convexity])
    while high > low * (1 + 1e-12):
        middle = np.sqrt(low * high)
        left = spectrum.gradient / goal * np.exp(-spectrum.curvature * middle)
        if np.linalg.norm(left) <= 1:
            high = middle
        else:
            low = middle
    return float(high)


def cycle(later: Array) -> int | None:
    """Return the shortest period with which a stretch of steps repeats, if it does."""
    for period in range(1, min(LONGEST_CYCLE, len(later) // 4) + 1):
        if np.mean(np.abs(later[period:] - later[:-period]) <= 1e-6 * later[period:]) >= LOCKED:
            return period
    return None


def oscillation(grad_norms: Array) -> float:
    """Return the mean change of log₁₀‖∇J‖ from one epoch to the next, over a run's later half."""
    later = grad_norms[len(grad_norms) // 2 :]
    changes = np.abs(np.diff(np.log10(later[later > 0])))
    return float(changes.mean()) if len(changes) else np.nan


def detuning(initial_step: float, beta: float, lipschitz: float) -> float:
    """Return t·L for the rung nearest to 1/L. At exactly 1 it removes the stiffest component."""
    rung = max(round(np.log(initial_step * lipschitz) / -np.log(beta)), 0)
    return float(initial_step * lipschitz * beta**rung)


def shaken(objective: Objective, times: int) -> list[Objective]:
    """Return the objective with its curvatures moved at random, by `SHAKE` of their size."""
    moves = np.random.RandomState(0).uniform(-1, 1, (times, len(objective.start)))
    return [objective.nudged(factors) for factors in 1 + SHAKE * moves]


def power_iterations(spectrum: HessianSpectrum) -> int:
    """Count the products H·v, from the first gradient, until ‖Hv‖/‖v‖ is within 1% of L."""
    shares = spectrum.curvature / spectrum.lipschitz
    vector = spectrum.gradient
    if not vector[shares >= 0.99].any():  # a user would start from a random vector
        vector = np.ones(len(shares))
    products = 0
    while True:
        vector = vector / np.abs(vector).max()
        image = shares * vector
        products += 1
        if not np.linalg.norm(image) < 0.99 * np.linalg.norm(vector):
            return products
        vector = image


def widest_gap(spectrum: HessianSpectrum) -> tuple[int, float, float]:
    """Return how many curvatures lie above their widest gap, and its two ends over L."""
    falling = np.sort(spectrum.curvature)[::-1] / spectrum.lipschitz
    if len(falling) == 1:
        return 1, 1.0, 1.0
    above = int((falling[:-1] / falling[1:]).argmax()) + 1
    return above, float(falling[above - 1]), float(falling[above])
