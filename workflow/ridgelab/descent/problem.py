"""The objective that every run of descent minimises."""

from dataclasses import replace

import numpy as np

from ridgelab.data.dataset import Dataset
from ridgelab.descent import own_objective
from ridgelab.engine.fingerprint import Code
from ridgelab.errors import InputError
from ridgelab.numerics.blocks import NARROW
from ridgelab.numerics.descent.glm import around
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.quadratic import against_the_noise, against_the_truth, quadratic
from ridgelab.numerics.glm.design import GlmDesign
from ridgelab.numerics.glm.newton import solve
from ridgelab.numerics.linear.spectrum import Spectrum
from ridgelab.ridge.path import Paths


def pose(
    data: Dataset,
    spectrum: Spectrum,
    paths: Paths | None,
    lam: float | str,
    start: float | list[float] = 0,
    noise: float | str = "auto",
    own: dict[str, Code] | None = None,
) -> Objective:
    """Pose the objective. `lam` is a number, or the criterion that chooses one on the `paths`.

    A user's `own` objective takes the place of the data's.
    """
    if own:
        return own_objective.pose(own["plugin"])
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
    return at(data, spectrum, chosen, start, noise)


def at(
    data: Dataset,
    spectrum: Spectrum,
    lam: float,
    start: float | list[float],
    noise: float | str = "auto",
) -> Objective:
    """Pose the penalised loss of the data's family at one λ, or refuse it if it has no minimum."""
    if data.family.is_quadratic:
        objective: Objective = _squared_error(data, spectrum, lam, start, noise)
    else:
        objective = _deviance(data, spectrum, lam, start)
    return replace(objective, name=data.family.name)


def _squared_error(
    data: Dataset, spectrum: Spectrum, lam: float, start: float | list[float], noise: float | str
) -> Objective:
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
    training = GlmDesign.of(data.family, spectrum, data, data.units.offsets).training
    if lam < 0 or (fit := solve(training, lam)).diverged:
        raise InputError(
            f"At λ = {lam:g} the objective has no minimum to descend to, since the rows are "
            "separated or λ is negative. Set descent.lambda above 0."
        )
    z = training.x[:, : spectrum.rank + spectrum.free_rank] @ spectrum.from_u
    return around(fit, z, spectrum, start)
