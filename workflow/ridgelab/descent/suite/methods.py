"""Any method as one function, `minimize(oracle, start, …)`, and the settings that it tries."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from numbers import Real
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import optimize

from ridgelab.descent.objective import Misuse
from ridgelab.descent.plugins import Method, guarded
from ridgelab.descent.suite import searching
from ridgelab.descent.suite.oracle import Oracle
from ridgelab.descent.suite.outcome import NOT_APPLICABLE
from ridgelab.numerics.rows import Array
from ridgelab.workflow.fingerprint import Code
from ridgelab.workflow.jobs import defined_beside, load

TRIALS = 12
"""Every method tries so many settings, unless it has fewer."""

MOST_TO_DECLINE = 10
"""A method that declines a problem after more calls has given up on it, which is a failure."""

ENDLESS = 10**9
SCIPY = {
    "L-BFGS-B": {"ftol": 0, "gtol": 0, "maxiter": ENDLESS, "maxfun": ENDLESS},
    "CG": {"gtol": 0, "maxiter": ENDLESS},
    "BFGS": {"gtol": 0, "maxiter": ENDLESS},
}
"""The options that turn off the tests by which SciPy's minimisers would stop."""

MEMORIES = [10, 2, 3, 5, 7, 15, 20, 30, 40, 50, 70, 100]
"""The numbers of moves that a method with no other parameter tries keeping."""

Setting = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    """One of `suite.methods`: a name of ours, a direction with a search, or a user's function."""

    name: str
    descent: Method | None = None
    plugin: Code | None = None

    @property
    def codes(self) -> list[Code]:
        """The user's code that it runs."""
        parts = [self.descent.plugin, self.descent.search.plugin] if self.descent else []
        return [code for code in (self.plugin, *parts) if code]


def whole(entry: Entry) -> tuple[Callable[..., Any], list[Setting]]:
    """Return a method's function, and its settings. A plug-in that cannot be loaded is refused."""
    for each in entry.codes:
        guarded(each, partial(load, each))
    if code := entry.plugin:
        return partial(_own, code), guarded(code, partial(_own_settings, code))
    if descent := entry.descent:
        return partial(searching.with_search, descent), settings_of(_of_a_search(descent))
    if entry.name in BUILT_IN:
        function, parameters = BUILT_IN[entry.name]
        return function, settings_of(parameters)
    return partial(searching.baseline, entry.name), [{}]


def by_scipy(method: str, oracle: Oracle, start: Array, **options: Any) -> None:
    """Run one of SciPy's minimisers, until the oracle or rounding ends it."""
    options = SCIPY[method] | options
    optimize.minimize(oracle.value, start, jac=oracle.gradient, method=method, options=options)


BUILT_IN: dict[str, tuple[Callable[..., Any], Mapping[str, Any]]] = {
    "frugal_lbfgs": (searching.frugal_lbfgs, {"memory": MEMORIES}),
    "scipy_lbfgsb": (partial(by_scipy, "L-BFGS-B"), {"maxcor": MEMORIES}),
    "scipy_cg": (
        partial(by_scipy, "CG"),
        {"c1": [1e-4, 0.005], "c2": [0.4, 0.01, 0.1, 0.2, 0.6, 0.9]},
    ),
}


def _of_a_search(method: Method) -> dict[str, list[Any]]:
    """Return the choices for a direction with a search. None is told L.

    The natural step of L-BFGS is 1, so it spends its trials on its memory, as SciPy's does.
    """
    if method.direction != "lbfgs":
        return {"alpha": [1e-4, 0.3], "beta": [0.5, 0.9, 0.1], "initial_step": [1.0, 0.01]}
    memories = list(dict.fromkeys([method.memory, 100, 30, 10]))[:3]
    return {"alpha": [1e-4, 0.3], "beta": [0.5, 0.9], "initial_step": [1.0], "memory": memories}


def settings_of(parameters: Mapping[str, Any]) -> list[Setting]:
    """Return every combination of some choices if they are few, or else a Latin hypercube.

    A list is a choice, and a pair is a range. Each parameter's values are evenly spread.
    """
    values = list(parameters.values())
    are_choices = all(isinstance(each, list) for each in values)
    if are_choices and math.prod(map(len, values)) <= TRIALS:
        rows = list(product(*values))
    else:
        rows = _hypercube([_spread(each) for each in values])
    distinct = {repr(row): row for row in rows}
    return [dict(zip(parameters, row, strict=True)) for row in distinct.values()]


def _spread(declared: list[Any] | tuple[float, float]) -> list[Any]:
    """Return a value for each trial. A range is cut on a log scale, and one of integers rounded."""
    if isinstance(declared, list):
        return [declared[trial * len(declared) // TRIALS] for trial in range(TRIALS)]
    values = np.geomspace(*declared, TRIALS).tolist()
    if all(isinstance(end, int) for end in declared):
        return [round(value) for value in values]
    return [declared[0], *(float(f"{value:.4g}") for value in values[1:-1]), declared[1]]


def _hypercube(columns: list[list[Any]]) -> list[tuple[Any, ...]]:
    """Pair the columns' values at random. Of some such designs, take the one with least repeats."""
    random = np.random.RandomState(0)

    def design() -> list[tuple[Any, ...]]:
        first, *others = columns
        shuffled = ([column[place] for place in random.permutation(TRIALS)] for column in others)
        return list(zip(first, *shuffled, strict=True))

    return max((design() for _ in range(50)), key=lambda rows: len(set(map(repr, rows))))


def _own_settings(code: Code) -> list[Setting]:
    """Read a plug-in's PARAMETERS, and refuse what its function could not be called with."""
    parameters = defined_beside(code).get("PARAMETERS", {})
    if not isinstance(parameters, dict):
        raise Misuse('must have as its PARAMETERS a dict, such as {"rate": (1e-6, 1.0)}')
    for name, declared in parameters.items():
        if not (_is_range(declared) or (isinstance(declared, list) and declared)):
            raise Misuse(
                f"has {declared!r} for {name!r} in its PARAMETERS. Give a range (low, high) with "
                "0 < low < high, or a list of choices"
            )
    try:
        inspect.signature(load(code)).bind("oracle", "start", **parameters)
    except TypeError as error:
        call = ", ".join(["oracle", "start", *(f"{name}=…" for name in parameters)])
        raise Misuse(f"cannot be called as minimize({call}): {error}") from None
    return settings_of(parameters)


def _is_range(declared: Any) -> bool:
    is_pair = isinstance(declared, tuple) and len(declared) == 2
    are_numbers = is_pair and all(isinstance(end, Real) for end in declared)
    return are_numbers and 0 < declared[0] < declared[1] < math.inf


def _own(code: Code, oracle: Oracle, start: Array, /, **setting: Any) -> None:
    """Run a user's function, which sees nothing of the oracle but its calls."""
    shown = SimpleNamespace(
        value=oracle.value,
        gradient=lambda w: oracle.gradient(w),
        hessian_product=oracle.hessian_product,
        max_calls=oracle.max_calls,
    )

    def run() -> None:
        returned = load(code)(shown, start, **setting)
        point = getattr(returned, "x", returned)  # SciPy's result has it there
        if getattr(point, "shape", None) == start.shape:
            oracle.value(point)

    try:
        guarded(code, run, passing=(NotImplementedError,))
    except NotImplementedError as error:
        if oracle.calls > MOST_TO_DECLINE:
            raise Misuse(f"raised NotImplementedError after {oracle.calls:,} calls") from None
        oracle.end(NOT_APPLICABLE, str(error) or "It raised NotImplementedError.")
