"""What to use for descent, in sentences: the tuned search, and the best of the grid."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridgelab.descent.directions import STEEPEST
from ridgelab.descent.tables import (
    GOALS,
    PAIR,
    held_out,
    is_least_squares,
    to_tolerance,
    with_costs,
)
from ridgelab.wording import capitalised, counted, joined, label, method_label, number, pair
from ridgelab.workflow.tables import Tables

WRONG_TOOL = 5
"""Gradient descent is called the wrong tool if another method is this many times cheaper."""

LITTLE_GAIN = 5
"""Tuning gains little unless the grid's best cell costs this many times as much."""

TIE = 1.1
"""Searches whose calls differ by no more than this factor are tied."""

WIDE_GAP = 30
"""The ratio of two neighbouring curvatures from which the spectrum has a gap."""


def of_tuning(tables: Tables) -> Iterator[str]:
    """Recommend a line search, and then give the evidence and the reason."""
    tuned = tables["tuned"]
    objective = tables["objective"].iloc[0]
    if not tuned.recommended.any():
        if len(tuned) and objective.first_grad_norm > objective.tolerance:
            yield "Even when tuned, no search reaches the tolerance reliably within the cap."
        return
    best = tuned[tuned.recommended].iloc[0]
    name = method_label(best.direction, best.search)
    yield f"Use {name}{' with' if best.direction == STEEPEST else ', at'} {settings(best)}."
    yield " ".join([*_margins(best), *_best_of_any_kind(tables, best)])
    yield _cost(best, rivals=int(tuned.ranked.sum()) - 1)
    yield from _rivals(tuned, best)
    yield from _plain_armijo(tuned)
    if "descent" in tables:
        yield _gain(tables, best)
    if best.direction != "lbfgs":
        yield _finding_lipschitz(best, tables["objective"])
    if best.direction == STEEPEST:
        yield _why(best, objective)


def _margins(best: pd.Series) -> Iterator[str]:
    if pd.isna(best.alpha_low):
        yield f"It takes {number(best.calls)} calls. How far that holds was too dear to measure."
        return
    first, second = _names(best)
    steps = (_step(best, each) for each in (best.initial_step_l_low, best.initial_step_l_high))
    yield (
        f"It takes {number(best.calls)} calls, and stays within twice that if one setting moves: "
        f"{first} from {best.alpha_low:.3g} to {best.alpha_high:.3g}, {second} from "
        f"{best.beta_low:.3g} to {best.beta_high:.3g}, or initial_step from {' to '.join(steps)}."
    )


def _best_of_any_kind(tables: Tables, best: pd.Series) -> Iterator[str]:
    """Name the cheapest baseline, if it beats the recommended search."""
    if "solvers" not in tables:
        return
    calls = _baseline_calls(tables)
    if calls.min() >= best.calls:
        yield "No untuned baseline is cheaper."
        return
    is_wrong = best.direction == STEEPEST and best.calls > WRONG_TOOL * calls.min()
    opening = "But steepest descent is the wrong tool here:" if is_wrong else "But"
    yield (
        f"{opening} {label(calls.idxmin())}, untuned, takes {number(calls.min())} calls, which is "
        f"{number(best.calls / calls.min(), 2)} times fewer."
    )


def _baseline_calls(tables: Tables) -> pd.Series:
    return with_costs(tables["solvers"].assign(backtracks=0)).set_index("method").calls


def _rivals(tuned: pd.DataFrame, best: pd.Series) -> Iterator[str]:
    """Name the searches that tie with the best, the next one, and those that are not ranked."""
    others = tuned[tuned.ranked & ~tuned.recommended & (tuned.status == "converged")]
    measure = "holdout_median_calls" if best.holdout_seeds else "calls"
    ratios = (others[measure].astype(float) / best[measure]).set_axis(others.search).sort_values()
    if ties := [label(name) for name in ratios.index[ratios <= TIE]]:
        yield f"Within {TIE - 1:.0%} of it, and so tied: {joined(ties)}."
    behind = ratios[(ratios > TIE) & np.isfinite(ratios)]
    if len(behind):
        yield f"Next is {label(behind.index[0])}, at {number(behind.iloc[0], 2)} times the calls."
    if spent := [label(name) for name in tuned.search[~tuned.ranked & (tuned.status != "failed")]]:
        yield f"Not ranked, since their tuning ran out of budget sooner: {joined(spent)}."


def settings(row: pd.Series) -> str:
    """Write a tuned search's parameters as the config takes them."""
    first, second = _names(row)
    step = _step(row, row.initial_step_l)
    return f"{first}={row.alpha:g}, {second}={row.beta:g}, initial_step={step}"


def _names(row: pd.Series) -> tuple[str, str]:
    return ("c1", "c2") if row.search in ("wolfe", "interpolating") else ("alpha", "beta")


def _step(row: pd.Series, times_l: float) -> str:
    """Write an initial step. That of L-BFGS does not depend on L."""
    if row.direction == "lbfgs":
        return f"{row.initial_step * times_l / row.initial_step_l:.3g}"
    return f"{float(f'{times_l:.3g}'):g}/L"


def _spread(low: float, high: float) -> str:
    """Give the range of a cost under rounding, if it has one to speak of."""
    if high > 1.01 * low:
        return f" ({number(low)} to {number(high)} if the curvatures move by 1e-7)"
    return ""


def _cost(best: pd.Series, rivals: int) -> str:
    here = f"It takes {number(best.calls)} calls here{_spread(best.calls_low, best.calls_high)}"
    if not rivals:
        return f"{here}. No other search was tuned as fully."
    if not best.holdout_seeds:
        return f"{here}, which no other tuned search beats. No replicate confirms that."
    return (
        f"{here}. On {best.holdout_seeds:.0f} replicates that the tuner never saw, it takes "
        f"{number(best.holdout_worst_calls)} at worst and {number(best.holdout_median_calls)} "
        f"in the median, which none of the other {rivals} tuned searches beats."
    )


def _plain_armijo(tuned: pd.DataFrame) -> Iterator[str]:
    plain = tuned[(tuned.search == "armijo") & ~tuned.recommended & (tuned.status == "converged")]
    for _, row in plain.iterrows():
        cost = number(row.calls)
        if row.holdout_seeds:
            cost = f"{number(row.holdout_median_calls)} there"
        name = (
            "Plain Armijo" if row.direction == STEEPEST else method_label(row.direction, "armijo")
        )
        yield f"{capitalised(name)} takes {cost}, with {settings(row)}."


def _gain(tables: Tables, best: pd.Series) -> str:
    """Compare like with like: medians on the same held-out replicates, or else this one run."""
    cells = tables["descent"]
    runs = tables.get("replicates", pd.DataFrame({"seed": []}))
    held = runs[held_out(runs.seed, best.holdout_seeds)]
    if 0 < best.holdout_seeds == held.seed.nunique():
        where = "the median of those replicates"
        grid = with_costs(held).groupby(PAIR).calls.median().min()
        tuned = best.holdout_median_calls
    else:
        where = "this one run"
        grid = to_tolerance(cells).calls.min()
        tuned = best.calls

    rival = f"the best cell of the {label(cells.search.iloc[0])} grid"
    if np.isinf(grid):
        return f"In {where}, {rival} does not reach the tolerance."
    if grid <= tuned:
        gain = "nothing"
    elif grid < LITTLE_GAIN * tuned:
        gain = "little"
    else:
        gain = "a lot"
    return (
        f"Tuning gains {gain} here: in {where}, {rival} takes {number(grid)} calls, or "
        f"{number(grid / tuned, 3)} times as many."
    )


def _finding_lipschitz(best: pd.Series, objective: pd.DataFrame) -> str:
    lipschitz = number(objective.lipschitz.iloc[0])
    if not is_least_squares(objective):
        return (
            f"L, the largest curvature of J at its minimum, is {lipschitz}. It depends on the "
            "fit, so take it from an earlier one."
        )
    calls = counted(round(best.lipschitz_calls), "more gradient call")
    return (
        f"L, the largest curvature of J, is {lipschitz}. Power iteration from the first gradient "
        f"finds it within 1% for {calls}."
    )


def _why(best: pd.Series, objective: pd.Series) -> str:
    """Explain the tuned steps by the spectrum."""
    steps = f"from {number(best.shortest_step_l, 2)}/L to {number(best.longest_step_l, 2)}/L"
    mean = f"{number(best.mean_step_l, 3)}/L on average; a fixed step must stay below 2/L"
    top, bottom = objective.gap_top_l, objective.gap_bottom_l
    if objective.components == 1:
        return f"J has a single curvature, which a step of 1/L removes. The steps run {steps}."
    if top < WIDE_GAP * bottom:
        return (
            f"No two neighbouring curvatures are more than {number(top / bottom, 2)} times apart, "
            f"so there is no cluster to aim a step at. The steps run {steps}, and are {mean}."
        )
    gap = (
        f"The spectrum has a gap: of {objective.components:,.0f} curvatures, "
        f"{objective.above_gap:,.0f} lie at or above {number(top, 2)}·L and the rest at or below "
        f"{number(bottom, 2)}·L."
    )
    if best.longest_step_l * bottom >= 0.2 and best.shortest_step_l < 2:
        return (
            f"{gap} The steps run {steps}: the long ones shrink the lower cluster, and the short "
            f"ones repair the upper. They are {mean}."
        )
    return f"{gap} The steps run {steps}, and are {mean}."


def of_grid(tables: Tables) -> Iterator[str]:
    """Recommend a cell of the grid for each goal, and say if another method is far cheaper."""
    cells = to_tolerance(tables["descent"])
    if np.isinf(cells.epochs).all():
        yield f"None of the {len(cells)} pairs reaches the tolerance."
    elif not cells.epochs.any():
        yield "Any: the start already meets the tolerance."
    elif "recommendation" in tables and (picks := _picks(tables["recommendation"])):
        yield from _recommended(tables, cells, picks)
    else:
        for goal in GOALS:
            best = f"{pair(*cells[goal].idxmin())}, with {number(cells[goal].min())}"
            yield f"The grid's fewest {label(goal)} in this one run are at {best}."
    if "solvers" in tables:
        yield from _better_tool(tables, cells)


def _picks(recommendation: pd.DataFrame) -> list[tuple[pd.Series, pd.Series]]:
    """Return each goal's recommended cell and its winner of the single run."""
    by_goal = (rows.set_index("kind") for _, rows in recommendation.groupby("goal"))
    return [
        (rows.loc["recommended"], rows.loc["single_run_winner"])
        for rows in by_goal
        if len(rows) == 2
    ]


def _recommended(
    tables: Tables, cells: pd.DataFrame, picks: list[tuple[pd.Series, pd.Series]]
) -> Iterator[str]:
    goals: dict[str, list[str]] = {}
    for best, _ in picks:
        goals.setdefault(pair(best.alpha, best.beta), []).append(label(best.goal))
    uses = [f"{cell} for the fewest {' and '.join(some)}" for cell, some in goals.items()]
    kept = method_label(cells.direction.iloc[0], cells.search.iloc[0])
    if "objective" in tables:
        kept += f" and s = {number(tables['objective'].initial_step.iloc[0])}"
    yield f"If you must keep {kept}, use {', and '.join(uses)}."

    if all(np.isfinite([best["median"], best.neighbour_median]).all() for best, _ in picks):
        yield (
            f"Each of the grid's {len(cells)} cells is judged by the worse of its median "
            "replicate and its median neighbour in the atlas."
        )
    spread = tables.get("spread")
    for best, lucky in picks:
        yield f"{_record(best, spread)} {_against_the_winner(best, lucky, spread)}"


def _here(cell: pd.Series, spread: pd.DataFrame | None) -> str:
    """Say "here", with the range of a cell's cost under rounding."""
    by_cell = {} if spread is None else spread.set_index(PAIR).to_dict("index")
    if ends := by_cell.get((cell.alpha, cell.beta)):
        return "here" + _spread(ends[f"{cell.goal}_low"], ends[f"{cell.goal}_high"])
    return "here"


def _record(best: pd.Series, spread: pd.DataFrame | None) -> str:
    cost = f"{number(best.single_run)} {label(best.goal)}"
    takes = f"{pair(best.alpha, best.beta)} takes {cost} {_here(best, spread)}"
    if not np.isfinite(best["median"]):
        return f"{takes}, with no replicates to confirm it."
    return (
        f"{takes}, {number(best['median'])} in the median replicate, and "
        f"{number(best.lower_decile)} to {number(best.upper_decile)} in the middle 80%."
    )


def _against_the_winner(best: pd.Series, lucky: pd.Series, spread: pd.DataFrame | None) -> str:
    if best.single_run <= lucky.single_run:
        return "No cell of the grid beats it in this run."
    costs = [f"{number(lucky.single_run)} {_here(lucky, spread)}"]
    medians = {"replicate": lucky["median"], "neighbouring cell": lucky.neighbour_median}
    for name, cost in medians.items():
        if pd.notna(cost):
            costs.append(f"{number(cost)} in its median {name}")
    winner = pair(lucky.alpha, lucky.beta)
    return f"The grid's winner in this one run, {winner}, takes {', '.join(costs)}."


def _better_tool(tables: Tables, cells: pd.DataFrame) -> Iterator[str]:
    if cells.direction.iloc[0] != STEEPEST:
        return
    calls = _baseline_calls(tables)
    costs = {"the grid's best cell": cells.calls.min()}
    if "tuned" in tables and len(done := tables["tuned"].query("status == 'converged'")):
        costs["the cheapest tuned search"] = done.calls.min()
    if min(costs.values()) > WRONG_TOOL * calls.min():
        others = [
            f"{name} never does" if np.isinf(cost) else f"{name} needs {number(cost)}"
            for name, cost in costs.items()
        ]
        yield (
            f"Steepest descent is the wrong tool here: {label(calls.idxmin())} reaches the "
            f"tolerance in {number(calls.min())} calls, where {' and '.join(others)}."
        )


def of_sweep(cells: pd.DataFrame) -> str:
    """Say what was swept, and how many of its cells finish."""
    keys = [name for name in cells if "." in name]
    points = len(cells[keys].drop_duplicates())
    converged = (cells.status == "converged").sum()
    return (
        f"Swept {points:,} points of {', '.join(keys)}: {converged:,} of their {len(cells):,} "
        "cells reach the tolerance."
    )
