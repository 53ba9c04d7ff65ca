"""What the exact kernels work on: the energies gᵢ² of the gradient in the basis V.

An energy can shrink by thousands of orders of magnitude and grow back. Each has a separate integer
exponent, so none is ever flushed to zero or becomes subnormal.
"""

import math
from functools import lru_cache

import numpy as np

from ridgelab.numerics.descent.lanes import WIDE, padded
from ridgelab.numerics.descent.problem import Limits
from ridgelab.numerics.descent.quadratic import Quadratic
from ridgelab.numerics.jit import kernel
from ridgelab.numerics.rows import Array

MANTISSA = 52
BIAS = 1023
TOP = 600
FLOOR = -600
SWING = 400
"""Rescaling puts the largest energy at 2^TOP, and holds negligible ones at 2^FLOOR. It is repeated
before any energy can have moved by 2^SWING, so a held one neither underflows nor affects a sum."""


class Energies:
    """One row for each of several runs from the same start.

    A power of two as the `unit` of curvature changes no rounding, and keeps gᵀHg below gᵀg.
    """

    def __init__(self, objective: Quadratic, limits: Limits, runs: int) -> None:
        self.objective = objective
        self.unit, self.curvature, values, exponents = _at_start(objective)
        self.values = padded(values.repeat(runs, 0))
        self.exponents = exponents.repeat(runs, 0)
        self.bits = self.values.view(np.int64)
        tolerance = limits.goal(objective)
        # Below 2⁻¹⁰⁷⁶ the norm is zero to float64, which meets any tolerance.
        goal, goal_exponent = math.frexp(tolerance) if tolerance else (1.0, -1076)
        self.goal = goal**2
        self.goal_exponent = 2 * goal_exponent

    def norms(self) -> list[list[float]]:
        """Return each run's ‖∇J‖ and ‖w − w*‖."""
        curvature = self.objective.spectrum.curvature
        # Each exponent is even, so this is the square root of energy·2^exponent.
        sizes = np.ldexp(np.sqrt(self.values), self.exponents // 2)[:, : len(curvature)]
        return list(np.hypot.reduce([sizes, sizes / curvature], axis=2).T.tolist())


@lru_cache(maxsize=256)
def _at_start(objective: Quadratic) -> tuple[float, Array, Array, Array]:
    """Return the unit, the curvatures in that unit, and the first energies with their exponents.

    Tuning makes thousands of runs on each objective, and most are shorter than their set-up.
    """
    spectrum = objective.spectrum
    unit = 2.0 ** math.frexp(spectrum.lipschitz)[1]
    curvature = padded(spectrum.curvature / unit, WIDE)
    mantissa, exponent = np.frexp(padded(spectrum.gradient[None], WIDE))
    return unit, curvature, mantissa**2, 2 * exponent.astype(np.int64)


@kernel
def rescale(bits: Array, exponents: Array, run: int) -> int:
    """Move powers of four between the energies and their exponents. Return the common exponent."""
    largest = -(1 << 60)
    for i in range(bits.shape[1]):
        size = (bits[run, i] >> MANTISSA) - BIAS + exponents[run, i]
        largest = max(largest, size if bits[run, i] else -(1 << 60))
    scale = (largest - TOP) & -2
    for i in range(bits.shape[1]):
        room = (FLOOR + BIAS - (bits[run, i] >> MANTISSA)) & -2
        shift = max(exponents[run, i] - scale, room) if bits[run, i] else 0
        bits[run, i] += shift << MANTISSA
        exponents[run, i] -= shift
    return scale
