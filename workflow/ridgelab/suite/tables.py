"""The suite's runs, Dolan and Moré's (2002) performance profiles, and a ranking."""

from typing import Any

import numpy as np
import pandas as pd

from ridgelab.engine.tables import Tables

TUNING = "tuning"
HELD_OUT = "held out"
REFERENCE = "scipy_lbfgsb"

FAILURE = 2
"""In a mean, a problem that is not solved counts as this many times the cap."""


def tables(outcomes: list[dict[str, Any]], max_calls: int) -> Tables:
    """Gather the methods. They are chosen on the tuning half, and reported on the other."""
    suite = pd.concat(map(pd.DataFrame, outcomes), ignore_index=True)
    suite = suite.astype({"direction": "str", "search": "str", "calls": "int64"})
    costs = suite.assign(calls=suite.calls.where(suite.status == "converged", np.inf))
    tuning, held_out = (
        costs[costs.half == half].pivot(index="problem", columns="method", values="calls")
        for half in (TUNING, HELD_OUT)
    )
    return {
        "suite": suite,
        "profiles": _profiles(held_out),
        "suite_ranking": _ranking(suite, tuning, held_out, FAILURE * max_calls),
    }


def _profiles(calls: pd.DataFrame) -> pd.DataFrame:
    ratios = calls.div(calls.min(axis=1), axis=0).fillna(np.inf)
    steps = np.union1d(ratios.to_numpy()[np.isfinite(ratios)], [1.0])
    rows = [
        (method, ratio, (own <= ratio).mean()) for method, own in ratios.items() for ratio in steps
    ]
    return pd.DataFrame(rows, columns=["method", "ratio", "share"])


def _ranking(
    suite: pd.DataFrame, tuning: pd.DataFrame, held_out: pd.DataFrame, failure: int
) -> pd.DataFrame:
    def geometric_mean(calls: pd.DataFrame) -> pd.Series:
        return calls.clip(upper=failure).apply(np.log).mean().apply(np.exp)

    ranking = suite.drop_duplicates("method").set_index("method")
    ranking = ranking[["direction", "search", "alpha", "beta", "initial_step"]].assign(
        problems=len(held_out),
        solved=np.isfinite(held_out).sum(),
        tuning_calls=geometric_mean(tuning),
        calls=geometric_mean(held_out),
    )
    ranking["ratio"] = ranking.calls / ranking.calls[REFERENCE]
    ours = ranking.tuning_calls[ranking.direction.notna()]
    ranking["recommended"] = ranking.index == (ours.idxmin() if len(ours) else None)
    return ranking.sort_values("calls", kind="stable").reset_index()
