"""The names that the section `suite` may hold."""

from typing import Any

from ridgelab.config.schema import BASELINES, Suite

STANDARD = [
    *["geometric_1e2", "geometric_1e4", "uniform_1e4", "uniform_1e2", "clusters_1e2"],
    *["clusters_1e4", "laplacian_1e4", "laplacian_1e2", "geometric_1e3", "clusters_1e6"],
    *["shaw", "phillips", "foxgood", "gravity", "hilbert"],
    *["logistic_plain", "logistic_correlated", "logistic_unscaled", "logistic_separable"],
    *["logistic_wide", "rosenbrock_2", "rosenbrock_20", "wood", "beale", "cauchy", "factorisation"],
]
"""Every other one tunes, so that each kind of problem is in both halves."""

CUTEST_PREFIX = "cutest:"
CUTEST = [
    *["BEALE", "BIGGS6", "BRKMCC", "BROWNAL", "BROWNBS", "BROWNDEN", "BROYDN3DLS", "CHNROSNB"],
    *["CLIFF", "COSINE", "CUBE", "DENSCHNA", "DIXMAANE1", "DIXON3DQ", "EIGENALS", "ENGVAL2"],
    *["EXPFIT", "FREUROTH", "GAUSSIAN", "GROWTHLS", "HAIRY", "HATFLDD", "HELIX", "HILBERTB"],
    *["HIMMELBF", "JENSMP", "KOWOSB", "MARATOSB", "MEXHAT", "MOREBV", "NONDIA", "NONDQUAR"],
    *["PALMER8C", "PENALTY1", "POWELLSG", "POWER", "QUARTC", "RAT42LS", "ROSENBR", "SCHMVETT"],
    *["SINEVAL", "SISSER", "SNAIL", "SPARSINE", "TOINTGSS", "TRIDIA", "VARDIM", "YFITU"],
]
"""Unconstrained problems whose calls take about a millisecond, with one from each family."""

COLLECTIONS = {"standard": STANDARD, "cutest": [CUTEST_PREFIX + name for name in CUTEST]}

REFERENCE = "scipy_lbfgsb"
"""The method that every other is set beside."""

SCIPY = [REFERENCE, "scipy_cg"]
WHOLE_METHODS = ["frugal_lbfgs", *SCIPY, *BASELINES]

USUAL_METHODS = [
    "gradient armijo",
    "momentum armijo",
    "nesterov armijo",
    "conjugate interpolating",
    "lbfgs armijo",
    "lbfgs interpolating",
    "frugal_lbfgs",
]

Problem = str | dict[str, Any]


def spelt(method: str | list[str] | dict[Any, str]) -> str:
    """Write one of `suite.methods` as one name, or as a direction and a search."""
    if isinstance(method, dict):
        method = [method.get("direction", "gradient"), method.get("search", "armijo")]
    return " ".join(method.replace("+", " ").split() if isinstance(method, str) else method)


def methods_of(suite: Suite) -> list[str]:
    """Name the methods that run, each once."""
    return list(dict.fromkeys([*(map(spelt, suite.methods or USUAL_METHODS)), *SCIPY]))


def is_built_in(problem: Problem) -> bool:
    """Say whether a problem needs nothing of the user's but its name."""
    return isinstance(problem, str) and (problem in STANDARD or problem.startswith(CUTEST_PREFIX))


def problems_of(suite: Suite) -> list[Problem]:
    """List the problems, each once: the whole collections, and then the others as given.

    A collection has an even number, so its halves are the same whatever is listed beside it.
    """
    listed = suite.problems or ["standard"]
    problems: list[Problem] = [
        name for collection, names in COLLECTIONS.items() if collection in listed for name in names
    ]
    for each in listed:
        if each not in problems and each not in list(COLLECTIONS):
            problems.append(each)
    return problems
