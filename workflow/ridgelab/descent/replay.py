"""Replay cells in memory that does not grow with their epochs, for histories and their tables."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgelab.descent.cell import Cell
from ridgelab.descent.kernels import float64, history
from ridgelab.descent.kernels.choice import Directed, Kernel, kernel_for
from ridgelab.descent.kernels.float64 import Matrices
from ridgelab.descent.objective import Objective
from ridgelab.descent.problem import OwnObjective
from ridgelab.descent.quadratic import Quadratic
from ridgelab.design.dataset import Dataset
from ridgelab.numerics.ridge import unsettled
from ridgelab.numerics.rows import Array
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.workflow.tables import Tables

BLOCKS_HELD = 8
"""A history that is thinned has at most so many whole blocks in memory."""


@dataclass(frozen=True)
class Replay:
    """A cell with its objective. `matrices` are given if it ran in float64 on a quadratic."""

    cell: Cell
    objective: Objective
    matrices: Matrices | None

    @property
    def kernel(self) -> Kernel[Objective]:
        """The kernel that ran the cell."""
        objective = self.objective
        if self.cell.is_directed:
            assert isinstance(objective, Quadratic)
            return Directed(self.cell.method, objective, self.cell.limits)
        if self.cell.arithmetic == "float64":
            objective = float64.rounded(objective, self.matrices)
        return kernel_for(self.cell.method, objective, self.cell.limits)

    def steps(self) -> Iterator[Array]:
        """Yield the steps that the cell kept, and run it again if there were more."""
        cell = self.cell
        kept = cell.limits.steps(cell.beta, cell.run)
        yield kept
        if len(kept) < cell.run.epochs:
            stages = self.kernel.stages(cell.alpha, cell.beta)
            next(stages)
            yield from (cell.limits.steps(cell.beta, stage) for stage in stages)

    def blocks(self, most: int | None = None) -> Iterator[tuple[Array, Array]]:
        """Yield blocks of the history and of w − w*, as far as `most` epochs."""
        cell = self.cell
        epochs = min(cell.run.epochs, most) if most else cell.run.epochs
        steps = history.in_blocks(self.steps(), epochs)
        return history.measured(self.objective, self.kernel.iterates(cell.alpha, cell.beta, steps))

    def history(self, thin: bool = False, most: int | None = None) -> tuple[pd.DataFrame, Array]:
        """Return every epoch, or those on the envelope, and the last w − w*."""
        epochs = self.cell.run.epochs
        kept: list[Array] = []
        with np.errstate(over="ignore", invalid="ignore"):  # a plug-in's run may have diverged
            for measures, errors in self.blocks(most):
                kept.append(measures)
                last = errors[-1]
                if thin and (len(kept) > BLOCKS_HELD or measures[-1, 0] == epochs):
                    kept = [history.envelope(np.vstack(kept), epochs)]
        frame = pd.DataFrame(np.vstack(kept), columns=history.MEASURES)
        return frame.astype({"epoch": int}), last


def shown(
    objective: Objective,
    matrices: Matrices | None,
    cells: list[Cell],
    views: dict[str, list[dict[str, float]]],
) -> pd.DataFrame:
    """Make the table `histories`. `views` lists the α and β of the cells that each figure draws."""
    thinned = {}
    for cell in cells:
        history, _ = Replay(cell, objective, matrices).history(thin=True)
        thinned[cell.alpha, cell.beta] = history
    frames = [
        thinned[pair["alpha"], pair["beta"]].assign(**pair, view=view)
        for view, pairs in views.items()
        for pair in pairs
    ]
    return _in_order(pd.concat(frames, ignore_index=True))


def demonstration(
    objective: Objective, matrices: Matrices | None, cell: Cell, spectrum: Spectrum, data: Dataset
) -> Tables:
    """Set one cell's history and last coefficients beside the minimiser."""
    history, error = Replay(cell, objective, matrices).history(thin=True)
    ends = objective.coefficients(spectrum, np.array([error, np.zeros(len(error))]))
    is_own = isinstance(objective, OwnObjective)
    descent, closed_form = ends if is_own else data.expanded(ends)
    is_squared = data.family.is_quadratic and not is_own
    gradient = unsettled(spectrum, ends[1], objective.lam) if is_squared else np.nan
    truth = None if is_own else data.design.truth
    weights = {
        "feature": objective.names if isinstance(objective, OwnObjective) else data.design.features,
        "descent": descent,
        "closed_form": closed_form if objective.minimiser else np.nan,
        "true_weight": truth.weights if truth else np.nan,
    }
    return {
        "demonstration": _in_order(
            history.assign(alpha=cell.alpha, beta=cell.beta, closed_form_gradient=gradient)
        ),
        "demonstration_weights": pd.DataFrame(weights),
    }


def _in_order(history: pd.DataFrame) -> pd.DataFrame:
    """Put `true_distance` last, since programs may take the other columns by their places."""
    return history[[*history.columns.drop("true_distance"), "true_distance"]]


BUCKETS = 25
MOST_CELLS = 200

WORK = 500_000
COMPILED_WORK = 2_500_000
"""What one cell's history may cost, as `Objective.affords` counts it: in Python, and compiled."""


def tables(objective: Objective, matrices: Matrices | None, cells: list[Cell]) -> Tables:
    """Make the tables `components` and `cell_histories`."""
    stride = math.ceil(len(cells) / MOST_CELLS)
    frames = [_envelope(Replay(cell, objective, matrices)) for cell in cells[::stride]]
    return {
        "components": _components(objective),
        "cell_histories": pd.concat(frames, ignore_index=True).astype({"epoch": int}),
    }


def _envelope(replay: Replay) -> pd.DataFrame:
    is_quick = replay.kernel.is_compiled and not replay.objective.is_costly
    whole, _ = replay.history(most=replay.objective.affords(COMPILED_WORK if is_quick else WORK))
    kept = history.envelope(whole.to_numpy(), len(whole) - 1, BUCKETS)
    frame = pd.DataFrame(kept, columns=history.MEASURES)
    frame = frame.assign(alpha=replay.cell.alpha, beta=replay.cell.beta)
    return frame[["alpha", "beta", *history.MEASURES]]


def _components(objective: Objective) -> pd.DataFrame:
    spectrum = objective.spectrum
    curvature = spectrum.curvature if spectrum else np.empty(0)
    gradient = spectrum.gradient if spectrum else np.empty(0)
    numbers = np.arange(len(curvature)) + 1
    return pd.DataFrame({"component": numbers, "curvature": curvature, "gradient": gradient})
