"""A user's own function and gradient, as an objective."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import optimize

from ridgelab.descent.plugins import PluginError, guarded
from ridgelab.engine.fingerprint import Code
from ridgelab.engine.loading import load
from ridgelab.numerics.descent.objective import HessianSpectrum, Minimiser, Objective
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.rows import Array

AGREEMENT = 1e-4
"""The gradient must agree with differences of J to this share, at one of some spacings."""

SPACINGS = (1e-3, 1e-5, 1e-7)
MOST_CURVED = 500
"""The Hessian of more variables is not measured."""


@cache
def _made(code: Code) -> Any:
    return guarded(code, lambda: load(code)())


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnObjective(Objective):
    """It keeps the file's address, and loads it wherever it is needed."""

    address: str

    def value(self, point: Array) -> float:
        try:
            return self._called(lambda own: float(own.value(point.copy())))
        except OverflowError:  # Python's floats raise where NumPy's would be infinite
            return np.inf

    def gradient(self, point: Array) -> Array:
        return self._called(lambda own: np.array(own.gradient(point.copy()), float))

    def coefficients(self, features: Spectrum, errors: Array) -> Array:
        return self._origin + errors

    @property
    def names(self) -> list[str]:
        """Those of its variables."""
        return [f"w{number}" for number in range(1, len(self.start) + 1)]

    def _called(self, ask: Callable[[Any], Any]) -> Any:
        code = Code(self.address)
        return guarded(code, lambda: ask(_made(code)), passing=(OverflowError,))


def pose(code: Code) -> Objective:
    """Check a user's objective at its start, and find its curvature at a minimum."""
    own = _made(code)
    start = guarded(code, lambda: np.array(own.start, float))
    name = code.file.name
    if start.ndim != 1 or not len(start) or not np.isfinite(start).all():
        raise PluginError(f"The plug-in {name} must have as its start a list of finite numbers.")
    objective = OwnObjective(start=start, address=f"{code.file}:{code.name}", name=code.file.stem)
    _check_gradient(name, objective)

    if getattr(own, "minimiser", None) is not None:
        best = guarded(code, lambda: np.array(own.minimiser, float).reshape(start.shape))
        objective = replace(objective, minimiser=Minimiser(best, objective.value(best)))
    return replace(objective, spectrum=_at_a_minimum(objective))


def _check_gradient(name: str, objective: Objective) -> None:
    """Compare it with differences of J, along itself and along a few random directions."""
    start = objective.start
    gradient = objective.gradient(start)
    if gradient.shape != start.shape or not np.isfinite([objective.value(start), *gradient]).all():
        raise PluginError(
            f"The plug-in {name} must give a finite value at its start, and a finite gradient with "
            f"its {len(start):,} entries. The gradient's shape is {gradient.shape}."
        )
    norm = float(np.linalg.norm(gradient))
    for way in (gradient, *np.random.RandomState(0).randn(4, len(start))) if norm else ():
        way = way / np.linalg.norm(way)
        spacings = np.array(SPACINGS) * (1 + np.linalg.norm(start))
        rises = [
            objective.value(start + t * way) - objective.value(start - t * way) for t in spacings
        ]
        slopes = rises / (2 * spacings)
        if not (np.abs(slopes - gradient @ way) <= AGREEMENT * norm).any():
            raise PluginError(
                f"The gradient of the plug-in {name} is not that of its value. Along one direction "
                f"from the start it gives a slope of {gradient @ way:.6g}, where the value changes "
                f"at {slopes[1]:.6g}."
            )


def _at_a_minimum(objective: Objective) -> HessianSpectrum | None:
    """Measure the Hessian at the minimiser, or at the local minimum that SciPy finds."""
    if len(objective.start) > MOST_CURVED:
        return None
    with np.errstate(all="ignore"):
        if objective.minimiser:
            point = objective.minimiser.weights
        else:
            options = {"ftol": 0, "gtol": 1e-9 * objective.first_grad_norm, "maxfun": 5000}
            point = optimize.minimize(
                objective.value,
                objective.start,
                jac=objective.gradient,
                method="L-BFGS-B",
                options=options,
            ).x
        spacing = 1e-5 * (1 + np.linalg.norm(point))
        moves = spacing * np.eye(len(point))
        changes = [objective.gradient(point + by) - objective.gradient(point - by) for by in moves]
        hessian = np.array(changes) / (2 * spacing)
    is_flat = np.linalg.norm(objective.gradient(point)) <= 1e-4 * objective.first_grad_norm
    if not (is_flat and np.isfinite(hessian).all()):
        return None
    curvature, basis = np.linalg.eigh((hessian + hessian.T) / 2)
    if curvature[0] <= 1e-9 * curvature[-1]:
        return None
    return HessianSpectrum(curvature[::-1], (objective.gradient(objective.start) @ basis)[::-1])
