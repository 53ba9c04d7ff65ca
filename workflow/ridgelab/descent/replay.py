"""Replay a cell, in whichever arithmetic it ran, in memory that does not grow with its epochs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgelab.descent.cell import Cell
from ridgelab.descent.kernels import Directed, Kernel, kernel_for
from ridgelab.numerics.descent import float64, history
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.quadratic import Quadratic
from ridgelab.numerics.rows import Array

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
        """The one that ran the cell."""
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
