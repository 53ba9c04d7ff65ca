"""What the suite adds to each call, and our best method's calls beside SciPy's on CUTEst."""

import math
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from directions import WARM
from ridgelab.descent.objective import Ended
from ridgelab.descent.plugins import Method, NamedSearch
from ridgelab.descent.suite.methods import by_scipy
from ridgelab.descent.suite.oracle import Oracle
from ridgelab.descent.suite.problems import problem_of
from ridgelab.descent.suite.searching import with_search
from ridgelab.workflow.fingerprint import Code
from timing import RIDGELAB, command, in_turn

CALLS = 5000


def overhead(minimize):
    """Return a function that gives a run's CPU time outside the problem's code, for each call."""
    problem = problem_of("logistic_unscaled")

    def run():
        oracles = []
        while sum(each.calls for each in oracles) < CALLS:
            oracles.append(Oracle(problem, -math.inf, CALLS))
            with suppress(Ended), np.errstate(all="ignore"):
                minimize(oracles[-1], problem.start.copy())
        return sum(each.seconds for each in oracles), sum(each.calls for each in oracles)

    (seconds,), ((in_the_problem, calls),) = in_turn(run)
    return 1e6 * (seconds - in_the_problem) / calls


def measure():
    """Yield this part's rows of the table."""
    theirs = overhead(partial(by_scipy, "CG"))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "twin.py")
        file.write_text(WARM)
        methods = {
            "`gradient armijo`": Method(),
            "`conjugate interpolating`": Method(NamedSearch("interpolating"), "conjugate"),
            "a plug-in search": Method(NamedSearch("twin", plugin=Code(f"{file}:Search"))),
        }
        for name, method in methods.items():
            ours = overhead(partial(with_search, method, alpha=1e-4, beta=0.5))
            beside = f"SciPy's CG: {theirs:.3g} µs"
            yield f"A call's overhead, {name}", f"{ours:.3g} µs", beside, f"{ours / theirs:.2f}×"

        keys = ["suite.problems=[cutest]", "suite.methods=[frugal_lbfgs, lbfgs interpolating]"]
        command([RIDGELAB, "run", "suite", "--config", *keys], folder)
        ranking = pd.read_parquet(Path(folder, "results/tables/suite_ranking.parquet"))
    reference = ranking.set_index("method").calls["scipy_lbfgsb"]
    for row in ranking[ranking.method != "scipy_lbfgsb"].itertuples():
        ratio = f"{row.ratio:.2f} ({row.lower:.2f} to {row.upper:.2f})"
        beside = f"L-BFGS-B: {reference:.0f}"
        yield f"Calls on CUTEst, `{row.method}`", f"{row.calls:.0f}", beside, ratio
