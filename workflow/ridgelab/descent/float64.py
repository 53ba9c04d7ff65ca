"""One cell in the textbook's arithmetic, and the matrices that it works on."""

from ridgelab.data.dataset import Dataset
from ridgelab.descent.cell import Cell
from ridgelab.descent.search import ARMIJO, Searcher
from ridgelab.numerics.descent import float64
from ridgelab.numerics.descent.curved import Rounded
from ridgelab.numerics.descent.float64 import Matrices
from ridgelab.numerics.descent.problem import Quadratic, Terms, joined
from ridgelab.numerics.linear.spectrum import Spectrum

UNCOMPILED = 300
"""About how much dearer an epoch is when NumPy evaluates every trial."""
CACHED, UNCACHED = 1_000_000, 20
"""A matrix of more entries is out of the processor's cache, and each counts so many times."""


def lay_out(data: Dataset, spectrum: Spectrum) -> Matrices | None:
    """Another loss keeps its own rows."""
    return float64.matrices(spectrum, data) if data.family.is_quadratic else None


def cell(
    problem: Quadratic,
    matrices: Matrices | None,
    terms: Terms,
    alpha: float,
    beta: float,
    search: Searcher = ARMIJO,
    work: int | None = None,
) -> Cell:
    """`work` bounds the epochs times the matrix's entries."""
    if matrices is None:
        assert problem.curved
        limits = terms.on(problem).within(work and work // (UNCOMPILED * problem.entries))
        run = search.in_general(Rounded(problem.curved), problem, alpha, beta, limits)
    else:
        cost = (entries := matrices.columns.size) * (UNCACHED if entries > CACHED else 1)
        limits = terms.on(problem).within(work and work // cost)
        if search == ARMIJO:
            run = joined(float64.stages(matrices, problem, alpha, beta, limits))
        else:
            objective = float64.Textbook(matrices, problem)
            run = search.in_general(objective, problem, alpha, beta, limits)
    return Cell("float64", alpha, beta, limits, run, search.name, search.memory)
