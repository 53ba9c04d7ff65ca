"""The part of the public API that needs no data: a map of a bare spectrum."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ridgelab.api.descent_settings import method_of, settings_of
from ridgelab.config.schema import RELATIVE_TOLERANCE, Config
from ridgelab.config.validate import parse, search_conflicts
from ridgelab.descent.costs import PAIR
from ridgelab.errors import InputError
from ridgelab.explanation import counts
from ridgelab.explanation.maps import mapped
from ridgelab.numerics.descent.quadratic import WORST_CONDITION, Quadratic
from ridgelab.numerics.rows import Array


def atlas(
    eigenvalues: ArrayLike,
    gradient: ArrayLike,
    alphas: ArrayLike,
    betas: ArrayLike,
    *,
    search: str = "armijo",
    direction: str = "gradient",
    initial_step: float | str = 1.0,
    tolerance: float | None = None,
    max_epochs: int = 1_000_000,
    min_step: float = 1e-16,
    memory: int = 10,
) -> pd.DataFrame:
    """Run each (α, β) on the quadratic whose Hessian has these eigenvalues.

    `gradient` is the first one, in the basis of their eigenvectors. No `tolerance` means 1e-8 of
    its norm, and 0 runs all of `max_epochs`.
    """
    given = {
        "alphas": np.ravel(alphas).tolist(),
        "betas": np.ravel(betas).tolist(),
        "search": search,
        "direction": direction,
        "initial_step": initial_step,
        "min_step": min_step,
        "memory": memory,
        "max_epochs": max_epochs,
        "tolerance": tolerance or RELATIVE_TOLERANCE,
    }
    config = parse(Config, {"descent": given})
    if conflict := next(search_conflicts(config), None):
        raise InputError(conflict)
    objective = _posed(_vector("eigenvalues", eigenvalues), _vector("gradient", gradient))
    cells = mapped(
        objective,
        method=method_of(config),
        limits=settings_of(config, tolerance).limits(objective),
        alphas=config.descent.alphas,
        betas=config.descent.betas,
    )
    return counts.table([cells], by=PAIR, name=search, direction=direction)


def _vector(name: str, values: ArrayLike) -> Array:
    vector = np.asarray(values)
    if vector.dtype.kind not in "iuf" or vector.ndim != 1 or not (np.abs(vector) < 1e100).all():
        raise InputError(f"{name} must be a list of finite real numbers, below 1e100 in size.")
    return vector.astype(float)


def _posed(curvature: Array, gradient: Array) -> Quadratic:
    if len(curvature) != len(gradient) or not len(curvature):
        raise InputError(
            f"gradient must have one entry for each eigenvalue, and there must be some. "
            f"There are {len(gradient):,} and {len(curvature):,}."
        )
    moves = (curvature != 0) | (gradient != 0)  # a flat direction with no slope plays no part
    curvature = curvature[moves]
    gradient = gradient[moves]
    if not len(curvature) or not 1e-100 < curvature.min() >= curvature.max() / WORST_CONDITION:
        raise InputError(
            f"eigenvalues must be positive, and within a factor of {WORST_CONDITION:g} of each "
            "other. One may be 0 only where the gradient is."
        )
    return Quadratic.of(curvature, solution=-gradient / curvature)
