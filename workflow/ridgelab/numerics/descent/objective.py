"""What descent minimises. A new objective gives `value` and `gradient`; the rest is optional."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.descent.line import Line
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.numerics.rows import Array

FEWEST_ENTRIES = 5000
"""An epoch that reads fewer entries of data costs as much as one that reads so many."""

ENTRIES_PER_COMPONENT = 50
"""So many entries of data are read for the work of updating one component of a quadratic."""


@dataclass(frozen=True, eq=False)
class Minimiser:
    """Where J is least, which is w*, and its value there."""

    weights: Array
    value: float


@dataclass(frozen=True, eq=False)
class HessianSpectrum:
    """The Hessian's eigenvalues at the minimum, with the first gradient along its eigenvectors."""

    curvature: Array
    gradient: Array

    is_constant: bool = False
    """Whether the Hessian is the same everywhere, so that these numbers settle a whole run."""

    @cached_property
    def lipschitz(self) -> float:
        """L, the largest curvature."""
        return float(self.curvature.max())

    @property
    def convexity(self) -> float:
        """μ, the least curvature."""
        return float(self.curvature.min())


@dataclass(frozen=True, eq=False)
class TrueDistance:
    """What turns w − w* into ‖w − w_true‖."""

    miss: Array
    """w* − w_true."""

    moves: Array | None = None
    """The coefficients' change for each coordinate. Without it, `miss` is in those coordinates."""

    rest: float = 0.0
    """The length of what lies outside them."""

    def of(self, errors: Array) -> Array:
        """Return it for each row of `errors`."""
        misses = (errors if self.moves is None else errors @ self.moves.T) + self.miss
        return np.sqrt(np.einsum("ij,ij->i", misses, misses) + self.rest**2)


@dataclass(frozen=True, eq=False)
class Misfit:
    """The squared error, less its least value, is ‖slopes·(w − w*) + offsets‖²."""

    slopes: Array
    offsets: Array

    bound: float
    """The discrepancy principle stops where that is at most this."""

    def is_met(self, errors: Array) -> Array:
        """Say so, of w − w* or of rows of them."""
        return np.square(self.slopes * errors + self.offsets).sum(axis=-1) <= self.bound


@dataclass(frozen=True, eq=False, kw_only=True)
class Objective(ABC):
    """A function J, and the point from which to descend on it.

    A *point* is w, unless the objective has coordinates of its own, which `errors` undoes.
    """

    stored_with_class: ClassVar[bool] = True

    start: Array

    minimiser: Minimiser | None = None
    """Without it, distances and gaps are NaN."""

    spectrum: HessianSpectrum | None = None
    """Without it, nothing is forecast, and no step can be given as a multiple of 1/L."""

    name: str = ""
    """What the table `objective` calls it. A regression's is that of its family."""

    lam: float = np.nan
    """The penalty, if it has one."""

    truth: TrueDistance | None = None
    misfit: Misfit | None = None
    """They are there for a regression whose true weights, or whose noise, is known."""

    @abstractmethod
    def value(self, point: Array) -> float:
        """Return J."""

    @abstractmethod
    def gradient(self, point: Array) -> Array:
        """Return ∇J."""

    def along(self, point: Array, gradient: Array, direction: Array, min_step: float) -> Line:
        """Return J along a direction. An objective may know a way that subtracts no two values."""
        return EvaluatedLine(self, point, gradient, direction, min_step)

    def errors(self, points: Array) -> Array:
        """Return w − w* for a point or for rows of them, or w if there is no minimiser."""
        return points - self._origin

    def distance(self, point: Array) -> float:
        """Return ‖w − w*‖, for the record. No search sees it."""
        if self.minimiser is None:
            return np.nan
        return float(np.linalg.norm(self.errors(point)))

    def levels(self, errors: Array) -> tuple[Array, Array]:
        """Return J, and its gap J − J(w*), for each row of `errors`."""
        values = np.array([self.value(self._origin + error) for error in errors])
        return values, values - self.minimum

    def coefficients(self, features: Spectrum, errors: Array) -> Array:
        """Return the slopes in original units, for each row of `errors`."""
        weights = self._origin + errors
        return weights[..., : features.p] / features.scale

    def nudged(self, factors: Array) -> Self:
        """Return nearly the same problem, given a factor near 1 for each coordinate."""
        return replace(self, start=self.start * factors)

    def rounded(self) -> "Objective":
        """Return it as a textbook writes it, subtracting two values of J."""
        return self

    @property
    def minimum(self) -> float:
        """J(w*), or NaN if that is unknown."""
        return self.minimiser.value if self.minimiser else np.nan

    @property
    def solution_norm(self) -> float:
        """‖w*‖, or NaN if that is unknown."""
        return float(np.linalg.norm(self.minimiser.weights)) if self.minimiser else np.nan

    @cached_property
    def first_grad_norm(self) -> float:
        """‖∇J‖ at the start."""
        gradient = self.spectrum.gradient if self.spectrum else self.gradient(self.start)
        return float(np.linalg.norm(gradient))

    def spectrum_for(self, purpose: str) -> HessianSpectrum:
        """Return the spectrum, or refuse the `purpose` that cannot do without it."""
        if self.spectrum is None:
            raise InputError(f"{purpose} needs the objective's curvature L, which is not known.")
        return self.spectrum

    @property
    def entries(self) -> int:
        """The entries of data that an epoch reads."""
        return FEWEST_ENTRIES

    @property
    def is_costly(self) -> bool:
        """Whether an epoch reads data, and so takes far longer than a pass over the point."""
        return self.entries > 0

    def affords(self, work: int) -> int:
        """Return the epochs that `work` buys. It is counted in updates of one component."""
        return max(ENTRIES_PER_COMPONENT * work // self.entries, 1)

    @property
    def _origin(self) -> Array | float:
        return self.minimiser.weights if self.minimiser else 0.0


class EvaluatedLine(Line):
    """A line on which each trial evaluates the objective anew."""

    def __init__(
        self, objective: Objective, point: Array, gradient: Array, direction: Array, min_step: float
    ) -> None:
        super().__init__(gradient, direction, min_step)
        self._objective = objective
        self._point = point
        self._value = objective.value(point)

    def _decrease(self, t: float) -> float:
        return self._value - self._objective.value(self._point + t * self.direction)

    def _slope(self, t: float) -> float:
        gradient = self._objective.gradient(self._point + t * self.direction)
        return float(gradient @ self.direction)

    def _curvature(self) -> float:
        # A central difference has most digits at about the cube root of the rounding error.
        t = 1e-5 * float((1 + np.linalg.norm(self._point)) / np.linalg.norm(self.direction))
        return (self._slope(t) - self._slope(-t)) / (2 * t)
