"""Comparing methods by their calls on each problem: infinite if unsolved, NaN if not applicable."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from ridgelab.numerics.rows import Array

FAILURE = 2
"""In a mean, a problem that is not solved counts as this many times the cap."""

LEVEL = 0.95
RESAMPLES = 10_000
FEWEST = 6
"""With fewer problems, even winning them all would be chance more than once in twenty times."""


def charged(calls: Any, max_calls: int) -> Any:
    """Return the logarithms of some calls, with a price on each failure."""
    return np.log(np.minimum(calls, FAILURE * max_calls))


def compared(ours: Array, theirs: Array, max_calls: int) -> dict[str, Any]:
    """Set one method beside another, on the problems to which both apply."""
    applies = ~np.isnan(ours + theirs)
    ours = ours[applies]
    theirs = theirs[applies]
    logs = charged(ours, max_calls) - charged(theirs, max_calls)
    # A dearer failure would widen the interval at both ends, and could so turn a win into a tie.
    lower, _ = np.exp(interval(np.where(np.isinf(ours), logs.clip(max=math.log(FAILURE)), logs)))
    _, upper = np.exp(interval(np.where(np.isinf(theirs), logs.clip(-math.log(FAILURE)), logs)))
    return {
        "problems": len(logs),
        "ratio": math.exp(logs.mean()) if len(logs) else math.nan,
        "lower": lower,
        "upper": upper,
        "wins": int((ours < theirs).sum()),
        "losses": int((ours > theirs).sum()),
        "ties": int((ours == theirs).sum()),
        "verdict": "better" if upper < 1 else "worse" if lower > 1 else "tie",
    }


def interval(values: Array) -> Array:
    """Return a bootstrap interval for a mean, which is unbounded if the values are too few.

    Plain percentiles cover too seldom with few values, so they are moved out as far as Student's
    t is beyond the normal (Hesterberg's expanded percentile interval, 2015). A few failures on
    one side still make that too narrow, so it is widened to hold Student's own interval.
    """
    count = len(values)
    if count < FEWEST:
        return np.array([-math.inf, math.inf])
    student = special.stdtrit(count - 1, (1 + LEVEL) / 2)
    tail = special.ndtr(-math.sqrt(count / (count - 1)) * student)
    lower, upper = np.quantile(_resamples(count) @ values, [tail, 1 - tail])
    reach = student * values.std(ddof=1) / math.sqrt(count)
    return np.array([min(lower, values.mean() - reach), max(upper, values.mean() + reach)])


@cache
def _resamples(count: int) -> Array:
    """Return each value's share in each resample."""
    return np.random.RandomState(0).multinomial(count, [1 / count] * count, RESAMPLES) / count


def pairs(calls: pd.DataFrame, max_calls: int) -> Iterator[dict[str, Any]]:
    """Compare each of a table's columns with each other."""
    columns = {name: column.to_numpy() for name, column in calls.items()}
    for method, ours in columns.items():
        for rival, theirs in columns.items():
            if rival != method:
                yield {"method": method, "rival": rival, **compared(ours, theirs, max_calls)}


def over_the_best(calls: pd.DataFrame) -> pd.DataFrame:
    """Return Dolan and Moré's ratios: the calls on each problem, over the fewest."""
    return calls.div(calls.min(axis=1), axis=0).mask(np.isinf(calls), math.inf)


def profile(costs: pd.DataFrame, budgets: Array | None = None) -> pd.DataFrame:
    """Return the share of its problems that each method solves within some budgets.

    Without `budgets`, each method has a row at 1, and wherever its share rises.
    """
    frames = []
    for method, column in costs.items():
        own = np.sort(column.dropna())
        steps = np.union1d(own[np.isfinite(own)], [1.0]) if budgets is None else budgets
        shares = np.searchsorted(own, steps, side="right") / (len(own) or math.nan)
        frames.append(pd.DataFrame({"method": method, "budget": steps, "share": shares}))
    return pd.concat(frames, ignore_index=True)
