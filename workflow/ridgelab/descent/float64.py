"""One cell in the textbook's arithmetic, and the matrices that it works on."""

from ridgelab.data.dataset import Dataset
from ridgelab.descent.cell import Cell
from ridgelab.descent.kernels import kernel_for
from ridgelab.descent.method import ARMIJO, Method
from ridgelab.numerics.descent import float64
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.objective import Objective
from ridgelab.numerics.descent.problem import RunSettings
from ridgelab.numerics.linear.spectrum import Spectrum

UNCOMPILED = 300
"""About how much dearer an epoch is when NumPy evaluates every trial."""

CACHED = 1_000_000
UNCACHED = 20
"""A matrix of over `CACHED` entries is out of the processor's cache, and each counts so often."""


def lay_out(data: Dataset, spectrum: Spectrum) -> Matrices | None:
    """Lay out the rows that a quadratic no longer holds. Other objectives keep their own."""
    is_plain = data.family.is_quadratic and spectrum.operator is None
    return float64.matrices(spectrum, data) if is_plain else None


def cell(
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
