"""Descent on the replicates, and the (α, β) that hold up across them."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ridgelab.descent.kernels.choice import kernel_for
from ridgelab.descent.objective import Objective
from ridgelab.descent.plugins import Method
from ridgelab.descent.run import RunSettings
from ridgelab.descent.studies.budget import is_hopeless
from ridgelab.descent.studies.maps import counted
from ridgelab.descent.tables import GOALS, PAIR, to_tolerance, with_costs
from ridgelab.workflow.tables import Tables


def cell(
    batches: list[dict[int, Objective]],
    outlook: pd.DataFrame | None,
    method: Method,
    settings: RunSettings,
    work: int | None,
    slow_seeds: int,
    alpha: float,
    beta: float,
) -> pa.Table:
    """Run one (α, β) on each replicate, or on the first `slow_seeds` if an epoch is dear."""
    if is_hopeless(outlook, "replicates"):
        batches = []
    seeds = []
    runs = []
    for batch in batches:
        for seed, objective in batch.items():
            kernel = kernel_for(method, objective, settings.limits(objective, work))
            is_cheap = kernel.is_compiled and not objective.is_costly
            if is_cheap or seed < slow_seeds:
                seeds.append(seed)
                runs += kernel.descend([alpha], beta)
    return counted(runs, seed=seeds, alpha=[alpha] * len(runs), beta=[beta] * len(runs))


NEIGHBOURHOOD = 0.02
"""A cell's neighbours are the atlas cells whose α and β are both within this of its own."""
SPREAD = {"lower_decile": 0.1, "median": 0.5, "upper_decile": 0.9}


def tables(descent: pd.DataFrame, replicates: pd.DataFrame, atlas: pd.DataFrame) -> Tables:
    """Make the tables `cell_summary` and `recommendation`."""
    single = to_tolerance(descent)
    repeated = with_costs(replicates)
    dense = with_costs(atlas)
    summaries = []
    picks = []
    for goal in GOALS:
        summary = _across_seeds(repeated, goal).reindex(single.index)
        summary.insert(0, "single_run", single[goal])
        summary["neighbour_median"] = [_nearby(dense, goal, *pair) for pair in single.index]
        # A pair is as good as the worse of its two records. A record in which nothing converged
        # ranks nothing, and with neither record only the single run is left.
        evidence = summary[["median", "neighbour_median"]]
        evidence = evidence.loc[:, np.isfinite(evidence).any()]
        summary["score"] = evidence.max(axis=1).fillna(summary.single_run)
        summary = summary.reset_index().assign(goal=goal, search=descent.search.iloc[0])
        summaries.append(summary)
        for kind, column in (("recommended", "score"), ("single_run_winner", "single_run")):
            best = summary.sort_values([column, "single_run"], kind="stable").head(1)
            picks.append(best[np.isfinite(best[column]) & (best[column] > 0)].assign(kind=kind))
    leading = ["goal", *PAIR]
    return {
        "cell_summary": pd.concat(summaries).set_index(leading).reset_index(),
        "recommendation": pd.concat(picks).set_index(["kind", *leading]).reset_index(),
    }


def _across_seeds(runs: pd.DataFrame, goal: str) -> pd.DataFrame:
    """Summarise each cell's cost over the replicates."""
    costs = runs.pivot(index=PAIR, columns="seed", values=goal)
    if costs.empty:
        names = [*SPREAD, "median_rank", "win_share", "converged_share"]
        return pd.DataFrame(index=costs.index, columns=names, dtype=float)
    wins = (costs == costs.min()) & np.isfinite(costs)
    # No interpolation, which is undefined beside an infinite cost.
    spread = np.quantile(costs, list(SPREAD.values()), axis=1, method="inverted_cdf")
    return pd.DataFrame(spread.T, costs.index, list(SPREAD)).assign(
        median=costs.median(axis=1),
        median_rank=costs.rank().median(axis=1),
        win_share=(wins / wins.sum().clip(lower=1)).mean(axis=1),
        converged_share=np.isfinite(costs).mean(axis=1),
    )


def _nearby(atlas: pd.DataFrame, goal: str, alpha: float, beta: float) -> float:
    """Return the median cost of a cell's neighbours."""
    apart = np.maximum(abs(atlas.alpha.to_numpy() - alpha), abs(atlas.beta.to_numpy() - beta))
    costs = atlas[goal].to_numpy()[apart <= NEIGHBOURHOOD + 1e-9]
    return float(np.median(costs)) if len(costs) else np.nan
