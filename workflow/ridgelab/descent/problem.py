"""The objective that every run of descent minimises: the data's, or a user's own."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import optimize

from ridgelab.descent.glm import Minimum, around
from ridgelab.descent.objective import HessianSpectrum, Minimiser, Objective
from ridgelab.descent.plugins import PluginError, guarded
from ridgelab.descent.quadratic import Quadratic, against_the_noise, against_the_truth, quadratic
from ridgelab.design.dataset import Dataset
from ridgelab.errors import InputError
from ridgelab.numerics.rows import NARROW, Array, Rows
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.regression.backends.dense import Dense
from ridgelab.regression.newton import minimize
from ridgelab.regression.replicates import Drawing, replicates
from ridgelab.regression.solvers.in_basis import BasisSolver
from ridgelab.regression.solvers.solver import Paths
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.jobs import load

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
    """A user's own objective. It keeps the file's address, and loads it wherever it is needed."""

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
        """The names of its variables."""
        return [f"w{number}" for number in range(1, len(self.start) + 1)]

    def _called(self, ask: Callable[[Any], Any]) -> Any:
        code = Code(self.address)
        return guarded(code, lambda: ask(_made(code)), passing=(OverflowError,))


def pose_own(code: Code) -> Objective:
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
    for direction in (gradient, *np.random.RandomState(0).randn(4, len(start))) if norm else ():
        direction = direction / np.linalg.norm(direction)
        spacings = np.array(SPACINGS) * (1 + np.linalg.norm(start))
        rises = [
            objective.value(start + t * direction) - objective.value(start - t * direction)
            for t in spacings
        ]
        slopes = rises / (2 * spacings)
        if not (np.abs(slopes - gradient @ direction) <= AGREEMENT * norm).any():
            raise PluginError(
                f"The gradient of the plug-in {name} is not that of its value. Along one direction "
                f"from the start it gives a slope of {gradient @ direction:.6g}, where the value "
                f"changes at {slopes[1]:.6g}."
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


def pose(
    data: Dataset,
    spectrum: Spectrum,
    paths: Paths | None,
    lam: float | str,
    start: float | list[float] = 0,
    noise: float | str = "auto",
    own: dict[str, Code] | None = None,
    has_axes: bool = False,
) -> Objective:
    """Pose the objective. `lam` is a number, or the criterion that chooses one on the `paths`.

    A user's `own` objective takes the place of the data's. A quadratic `has_axes` for plug-ins.
    """
    if own:
        return pose_own(own["plugin"])
    if data.family.is_joint:
        raise InputError(
            "Descent is not mapped for a target of several classes. For their model, add the "
            "target `model` to the command, or use `ridgelab fit`."
        )
    if data.design.is_sparse:
        raise InputError(
            "Descent is mapped on a spectrum, which a fit of sparse features does not have. For "
            "its model, add the target `model` to the command, or use `ridgelab fit`."
        )
    count = len(data.design.features)
    if count > NARROW and np.any(start):
        raise InputError(f"descent.start must be 0 for a table of over {NARROW:,} features.")
    if isinstance(start, list) and len(start) != count:
        raise InputError(
            f"descent.start has {len(start):,} values for {count:,} features. Give one number for "
            "all, or one for each row of the table features."
        )
    chosen = paths[0].selected(lam) if paths else float(lam)
    return at(data, spectrum, chosen, start, noise, has_axes)


def at(
    data: Dataset,
    spectrum: Spectrum,
    lam: float,
    start: float | list[float],
    noise: float | str = "auto",
    has_axes: bool = False,
) -> Objective:
    """Pose the penalised loss of the data's family at one λ, or refuse it if it has no minimum."""
    if not data.family.is_quadratic:
        return replace(_deviance(data, spectrum, lam, start), name=data.family.name)
    objective = replace(_squared_error(data, spectrum, lam, start, noise), name=data.family.name)
    return objective.with_axes(spectrum) if has_axes else objective


def _squared_error(
    data: Dataset, spectrum: Spectrum, lam: float, start: float | list[float], noise: float | str
) -> Quadratic:
    objective = quadratic(spectrum, lam, start)
    truth = data.design.truth
    if truth and not data.reduction:
        objective = against_the_truth(objective, spectrum, truth.weights)
    if isinstance(noise, str):
        if truth is None and spectrum.spare_rows <= 0:
            return objective
        train = spectrum.train
        variance = spectrum.residual / max(spectrum.spare_rows, 1) * train.rows / train.weight
        noise = truth.noise if truth else variance**0.5
    return against_the_noise(objective, spectrum, noise)


def _deviance(
    data: Dataset, spectrum: Spectrum, lam: float, start: float | list[float]
) -> Objective:
    solver = BasisSolver.in_memory(data, spectrum)
    rows = solver.backend
    assert isinstance(rows, Dense)
    if lam < 0 or (fit := minimize(rows, lam * solver.unit_penalty)).diverged:
        raise InputError(
            f"At λ = {lam:g} the objective has no minimum to descend to, since the rows are "
            "separated or λ is negative. Set descent.lambda above 0."
        )
    training = rows.is_fitted
    minimum = Minimum(
        loss=rows.loss,
        z=rows.x.values[training, : spectrum.rank + spectrum.free_rank] @ spectrum.from_u,
        y=rows.y[0, training],
        weights=rows.weights[training],
        eta=fit.point.state[0, training],
        lam=lam,
        coefficients=solver.coefficients(fit.theta)[0],
    )
    return around(minimum, spectrum, start)


COSTLY_SEEDS = 12
"""An objective that holds its rows is posed on only so many replicates."""

MOST_ENTRIES = 1_000_000
"""It is posed on none if each would hold more entries than this."""


def pose_replicates(
    data: Dataset,
    objective: Objective,
    drawing: Drawing,
    start: float | list[float],
    noise: float | str,
    first: int,
    last: int,
    thinned: list[Rows | None],
) -> dict[int, Objective]:
    """Return the objective of each seed from `first` to `last` that has a minimum."""
    if isinstance(objective, OwnObjective):  # which is drawn from no data
        return {}
    if objective.entries // drawing.stride(data) > MOST_ENTRIES:
        return {}
    if objective.is_costly:
        last = min(last, COSTLY_SEEDS - 1)
    has_axes = isinstance(objective, Quadratic) and objective.axes is not None
    posed = {}
    for seed, drawn in replicates(data, drawing, first, last, thinned):
        with suppress(InputError):
            posed[seed] = at(drawn.data, drawn.spectrum, objective.lam, start, noise, has_axes)
    return posed
