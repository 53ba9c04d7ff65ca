"""An objective, and the line along a direction, which is all that a search sees of it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from ridgelab.errors import InputError
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum

MOST_CALLS = 250_000
"""Along one line. The longest ladder that a config allows has 100,000 steps."""

LIPSCHITZ_PRICE = 10
"""The Hessian products that a run pays for L, once. Power iteration takes about so many."""


class StepUnderflow(BaseException):
    """A search tried a step below the floor. Its own `except Exception` must not catch this."""


class Ended(BaseException):
    """The suite ends a run. A method's own `except Exception` must not catch this."""


class Misuse(BaseException):
    """A search broke the rules of the line. The message goes on from the search's name."""


class Line(ABC):
    """J along w + t·`direction`. It notes each step that it is asked about, and so its calls.

    `rate` is how fast J falls at t = 0, which is ‖∇J‖² in steepest descent.
    """

    def __init__(self, gradient: Array, direction: Array, min_step: float) -> None:
        self.gradient = gradient
        self.direction = direction
        self.min_step = min_step
        self.rate = -float(gradient @ direction)
        self.valued: list[float] = []
        self.sloped: list[float] = []
        self.products = 0
        self.carries_gradient = False
        self.is_scaled = False
        self.asks_value = False
        self.asks_lipschitz = False
        self.here: Any = None
        """The objective and the point, which the loop gives it."""

    def decrease(self, t: float) -> float:
        """Return J(w) − J(w + t·d), for one objective call."""
        return self._decrease(t) if self._noted(t, self.valued) else 0.0

    def slope(self, t: float) -> float:
        """Return dJ/dt, for one gradient call. Those at 0 and at the step taken are free."""
        return self._slope(t) if self._noted(t, self.sloped) else -self.rate

    def curvature(self) -> float:
        """Return dᵀHd at t = 0, for one product with the Hessian."""
        self.products += 1
        return self._curvature()

    def first_passing(
        self, ladder: Array, rung: int, alpha: float, allowance: float, guess: int
    ) -> tuple[int, float]:
        """Try a ladder's steps from a `rung` on. Return the first that passes, and its decrease.

        A step passes if J falls by α of what the slope promises, less an `allowance`. A line that
        knows its parabola may look near a `guess`, and count the trials without making them.
        """
        decrease = self.decrease(ladder[rung])
        while not decrease + allowance >= alpha * ladder[rung] * self.rate:  # NaN fails too
            rung += 1
            decrease = self.decrease(ladder[rung])
        return rung, decrease

    def share_of_bound(self, share: float, alpha: float, t: float, decrease: float) -> float:
        """Return a share of the longest step that would pass, on the parabola through a trial."""
        return t * (share * (1 - alpha) / (1 - decrease / (t * self.rate)))

    def value(self) -> float:
        """Return J(w), for one objective call unless the last search has found it."""
        objective, point = self.here
        self.asks_value = True
        return float(objective.value(point))

    def minimum(self) -> float:
        """Return J(w*), for nothing."""
        objective, _ = self.here
        if objective.minimiser is None:
            raise Misuse("asks for the minimum, which this objective does not give")
        return float(objective.minimum)

    def gap(self) -> float:
        """Return J(w) − J(w*) without cancellation, at the price of `value`."""
        objective, point = self.here
        self.minimum()
        self.asks_value = True
        _, (gap,) = objective.levels(objective.errors(point[None]))
        return float(gap)

    def lipschitz(self) -> float:
        """Return L, for LIPSCHITZ_PRICE products in all."""
        objective, _ = self.here
        if objective.spectrum is None:
            raise Misuse("asks for L, which is not known for this objective")
        self.asks_lipschitz = True
        return float(objective.spectrum.lipschitz)

    def _noted(self, t: float, calls: list[float]) -> bool:
        """Record a call at a step, and say whether it has to be made, which at 0 it has not."""
        if not self.min_step <= t < math.inf:
            if t == 0:
                return False
            if 0 < t < self.min_step:
                raise StepUnderflow
            raise Misuse(f"tried the step {t}, and a step must be positive and finite")
        if len(calls) == MOST_CALLS:
            raise Misuse(f"never stops: it made {MOST_CALLS:,} calls along one line")
        calls.append(t)
        return True

    @abstractmethod
    def _decrease(self, t: float) -> float: ...

    @abstractmethod
    def _slope(self, t: float) -> float: ...

    @abstractmethod
    def _curvature(self) -> float: ...


class LineSearch(Protocol):
    """How far to go along a line. It is made for one run."""

    def step(self, line: Line, state: Any) -> tuple[float | None, Any]:
        """Return the step, or None to give up, and the next epoch's `state`. The first is None."""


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
        """Return the distance to the true coefficients, for each row of `errors`."""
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

    def hessian_product(self, point: Array, vector: Array) -> Array:
        """Return H·v. A central difference has most digits at about the cube root of eps."""
        t = 1e-5 * float((1 + np.linalg.norm(point)) / (np.linalg.norm(vector) or 1.0))
        return (self.gradient(point + t * vector) - self.gradient(point - t * vector)) / (2 * t)

    def shown(self, vector: Array) -> Array:
        """Return a gradient or a direction in the problem's own coordinates, for a plug-in."""
        return vector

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
        """Return the objective as a textbook writes it, subtracting two values of J."""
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
        self._value: float | None = None

    def _decrease(self, t: float) -> float:
        if self._value is None:
            self._value = self._objective.value(self._point)
        return self._value - self._objective.value(self._point + t * self.direction)

    def _slope(self, t: float) -> float:
        gradient = self._objective.gradient(self._point + t * self.direction)
        return float(gradient @ self.direction)

    def _curvature(self) -> float:
        return float(self.direction @ self._objective.hessian_product(self._point, self.direction))
