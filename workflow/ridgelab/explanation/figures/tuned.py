"""The searches at their best settings, and the curvatures that their steps answer."""

import numpy as np
import pandas as pd

from ridgelab.charts import BLUE, GREY, ORANGE, Chart, left_empty, logarithmic
from ridgelab.wording import label, number, short


def draw(tuned: pd.DataFrame, objective: pd.DataFrame, spectrum: pd.DataFrame) -> Chart:
    """Draw each tuned search's calls, and its steps among the curvatures."""
    chart = Chart("Each search with α, β and the initial step tuned", 12, 4.4)
    problem = objective.iloc[0]
    done = tuned[(tuned.status == "converged") & (tuned.epochs.fillna(0) > 0)]
    if done.empty:
        return left_empty(chart, "No tuned search takes a step and reaches the tolerance.")
    done = done.astype({"calls": float}).sort_values(["holdout_median_calls", "calls"])
    (left, right) = chart.panels(2, sharey=True)
    places = np.arange(len(done))
    left.hlines(places - 0.13, done.calls_low, done.calls_high, color=BLUE)
    left.plot(
        done.calls, places - 0.13, "o", color=BLUE, label="this data, and its range if nudged"
    )
    if done.holdout_seeds.any():
        median = done.holdout_median_calls
        words = "held-out replicates, from median to worst"
        left.hlines(places + 0.13, median, done.holdout_worst_calls, color=ORANGE)
        left.plot(median, places + 0.13, "s", color=ORANGE, label=words)
    names = [
        f"{short(label(row.search))}\n{row.alpha:g}, {row.beta:g}, {row.initial_step_l:g}/L"
        for row in done.itertuples()
    ]
    left.set_yticks(places, names)
    left.set(xlabel="calls to the tolerance", ylim=(len(done) - 0.5, -0.5))

    removing = problem.lipschitz / (2 * (spectrum.eigenvalue + problem["lambda"]))
    words = "1/h for each curvature h: the step that removes it"
    right.vlines(removing, -0.5, len(done) - 0.5, color="0.75", lw=0.6, label=words)
    right.hlines(places, done.shortest_step_l, done.longest_step_l, color=GREY, lw=2.5)
    right.plot(done.mean_step_l, places, "D", color=GREY, label="mean step, and the steps' range")
    right.set(xlabel="step × L")
    right.grid(False)
    for axes in (left, right):
        logarithmic(axes, "x")
    chart.legend(loc="outside lower center", ncols=2, frameon=False)
    cheapest = done.loc[done.calls.idxmin()]
    dearest = done.loc[done.calls.idxmax()]
    chart.caption = (
        f"Under each name are α, β and the initial step. {len(done)} of {len(tuned)} searches "
        f"reach the tolerance on this data, in from {number(cheapest.calls)} calls "
        f"({label(cheapest.search)}) to {number(dearest.calls)} ({label(dearest.search)})."
    )
    return chart
