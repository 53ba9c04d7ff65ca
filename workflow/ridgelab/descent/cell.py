"""A cell: one run of descent at one (α, β)."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ridgelab.descent.directions import STEEPEST
from ridgelab.descent.kernels import float64
from ridgelab.descent.kernels.choice import Directed, Kernel, kernel_for
from ridgelab.descent.kernels.float64 import Matrices
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import ARMIJO, Method, NamedSearch
from ridgelab.descent.run import Limits, Run, RunSettings
from ridgelab.design.dataset import Dataset
from ridgelab.numerics.spectrum import Spectrum
from ridgelab.workflow.entries import as_type
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.tables import described

COLUMNS = pa.schema(
    {
        "mode": pa.string(),
        "alpha": pa.float64(),
        "beta": pa.float64(),
        "lambda": pa.float64(),
        "status": pa.string(),
        "epochs": pa.int64(),
        "backtracks": pa.int64(),
        "grad_norm": pa.float64(),
        "distance": pa.float64(),
        "relative_distance": pa.float64(),
        "calls": pa.int64(),
        "search": pa.string(),
        "direction": pa.string(),
        "replaced": pa.int64(),
    }
)
"""Those of the table `descent`. A cell's own file also has its `steps`."""


@dataclass(frozen=True)
class Cell:
    """A run, with all that is needed to replay it on its objective."""

    arithmetic: str
    alpha: float
    beta: float
    limits: Limits
    run: Run
    search: str = "armijo"
    memory: int = 1
    direction: str = STEEPEST
    momentum: float = 0.0
    pairs: int = 0

    plugin: str | None = None
    """The address of a user's direction, which a replay needs."""

    is_directed: bool = False
    """Whether the compiled loop for any direction ran it, whose rounding a replay must repeat."""

    @classmethod
    def of(cls, kernel: Kernel[Objective], alpha: float, beta: float, arithmetic: str) -> "Cell":
        """Run once, and keep the run with the names of its method."""
        method = kernel.method
        return cls(
            arithmetic=arithmetic,
            alpha=alpha,
            beta=beta,
            limits=kernel.limits,
            run=kernel.run(alpha, beta),
            search=method.search.name,
            memory=method.search.memory,
            direction=method.direction,
            momentum=method.momentum,
            pairs=method.memory,
            plugin=f"{method.plugin.file}:{method.plugin.name}" if method.plugin else None,
            is_directed=isinstance(kernel, Directed),
        )

    def as_table(self, objective: Objective, mode: str) -> pa.Table:
        """Return the cell as one row. Its metadata has the rest of what a replay needs."""
        run = self.run
        row = {
            "mode": mode,
            "alpha": self.alpha,
            "beta": self.beta,
            "lambda": objective.lam,
            "status": run.status.value,
            "epochs": run.epochs,
            "backtracks": run.backtracks,
            "grad_norm": run.grad_norm,
            "distance": run.distance,
            "relative_distance": run.distance / (objective.solution_norm or np.nan),
            "calls": run.calls,
            "search": self.search,
            "direction": self.direction,
            "replaced": run.replaced,
        }
        columns = [pa.array([row[each.name]], each.type, from_pandas=True) for each in COLUMNS]
        steps = self.limits.steps(self.beta, run)
        table = pa.Table.from_arrays(columns, schema=COLUMNS)
        table = table.append_column("steps", pa.ListArray.from_arrays([0, len(steps)], steps))
        cell = asdict(replace(self, run=run.counts_only()))
        del cell["run"]["rungs"], cell["run"]["steps"]
        return described(table, cell=cell)

    @classmethod
    def from_table(cls, table: pa.Table, about: dict[str, Any]) -> "Cell":
        """Read what `as_table` made."""
        cell = as_type(Cell)(about["cell"])
        steps = table["steps"][0].values.to_numpy(zero_copy_only=False, writable=True)
        return replace(cell, run=replace(cell.run, steps=steps))

    @property
    def method(self) -> Method:
        """The method that ran. A user's search is only named, as a replay needs just its steps."""
        return Method(
            search=NamedSearch(self.search, self.memory),
            direction=self.direction,
            momentum=self.momentum,
            memory=self.pairs,
            plugin=Code(self.plugin) if self.plugin else None,
        )


def in_exact(
    objective: Objective, settings: RunSettings, alpha: float, beta: float, method: Method = ARMIJO
) -> Cell:
    """Run one (α, β), subtracting no two values of J where the objective can avoid it."""
    limits = settings.limits(objective)
    return Cell.of(kernel_for(method, objective, limits), alpha, beta, arithmetic="exact")


UNCOMPILED = 300
"""About how much dearer an epoch is when NumPy evaluates every trial."""

CACHED = 1_000_000
UNCACHED = 20
"""A matrix of over `CACHED` entries is out of the processor's cache, and each counts so often."""


def lay_out(data: Dataset, spectrum: Spectrum) -> Matrices | None:
    """Lay out the rows that a quadratic no longer holds. Other objectives keep their own."""
    is_plain = data.family.is_quadratic and spectrum.operator is None
    return float64.matrices(spectrum, data) if is_plain else None


def in_float64(
    objective: Objective,
    matrices: Matrices | None,
    settings: RunSettings,
    alpha: float,
    beta: float,
    method: Method = ARMIJO,
    work: int | None = None,
) -> Cell:
    """Run one (α, β), subtracting two values of J. `work` bounds the epochs times their entries."""
    limits = settings.limits(objective)
    if work:
        limits = limits.within(work // _work_per_epoch(objective, matrices))
    kernel = kernel_for(method, float64.rounded(objective, matrices), limits)
    return Cell.of(kernel, alpha, beta, arithmetic="float64")


def _work_per_epoch(objective: Objective, matrices: Matrices | None) -> int:
    if matrices is None or objective.is_costly:
        return UNCOMPILED * max(objective.entries, 1)
    entries = matrices.columns.size
    return UNCACHED * entries if entries > CACHED else entries


def run_cell(
    objective: Objective,
    matrices: Matrices | None,
    settings: RunSettings,
    alpha: float,
    beta: float,
    arithmetic: str,
    method: Method = ARMIJO,
    work: int | None = None,
) -> Cell:
    """Run one (α, β) in either arithmetic."""
    if arithmetic == "exact":
        return in_exact(objective, settings, alpha, beta, method)
    return in_float64(objective, matrices, settings, alpha, beta, method, work)


def table(
    objective: Objective,
    matrices: Matrices | None,
    settings: RunSettings,
    alpha: float,
    beta: float,
    arithmetic: str,
    mode: str,
    method: Method = ARMIJO,
    work: int | None = None,
) -> pa.Table:
    """Run one (α, β), and return its row. `mode` names the way in which `settings` stop it."""
    cell = run_cell(objective, matrices, settings, alpha, beta, arithmetic, method, work)
    return cell.as_table(objective, mode)
