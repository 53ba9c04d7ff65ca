"""Methods side by side: the baselines and the tuned searches."""

import numpy as np
import pandas as pd

from ridgelab.descent.tables import CALLS
from ridgelab.report.figures.charts import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    Chart,
    left_empty,
    logarithmic,
    positive,
    stroke,
)
from ridgelab.wording import label, number, short


def baselines(solvers: pd.DataFrame) -> Chart:
    """Draw each baseline's calls, by their kind."""
    methods = solvers.sort_values("calls", kind="stable")
    chart = Chart("What each method pays to reach the tolerance", 9, 7)
    (axes,) = chart.panels(1)
    places = np.arange(len(methods))
    for place in places[::2]:
        axes.axhspan(place - 0.5, place + 0.5, color="0.94", linewidth=0, zorder=0)
    for index, (kind, colour) in enumerate(zip(CALLS, PALETTE, strict=False)):
        bars = axes.barh(
            places + 0.28 * (index - 1), methods[kind], 0.28, color=colour, label=label(kind)
        )
        axes.bar_label(bars, [f"{n:,}" if n else "" for n in methods[kind]], padding=2, size=7.5)
    axes.set_yticks(places, [_named(row.method, row.status) for row in methods.itertuples()])
    logarithmic(axes, "x")
    axes.set(xlabel="calls", xlim=(0.8, 4 * methods.calls.max()), ylim=(len(methods) - 0.5, -0.5))
    axes.grid(False, axis="y")
    axes.legend(loc="upper right")
    done = methods[methods.status == "converged"]
    chart.caption = f"{len(done)} of {len(methods)} methods reach the tolerance."
    if len(done):
        first = done.iloc[0]
        last = done.iloc[-1]
        chart.caption += (
            f" The cheapest of them is {label(first.method)}, with {number(first.calls)} calls; "
            f"the dearest is {label(last.method)}, with {number(last.calls)}."
        )
    return chart


def _named(method: str, status: str) -> str:
    if status == "converged":
        return label(method)
    return f"{label(method)}\n({label(status)})"


def histories(solver_histories: pd.DataFrame) -> Chart:
    """Draw each baseline's gap to the minimum, against epochs and against calls."""
    chart = Chart("Each method's gap to the minimum, by epochs and by calls", 12, 5.4)
    runs = solver_histories.groupby("method", sort=False)
    for axes, cost in zip(chart.panels(2, sharey=True), ("epoch", "calls"), strict=True):
        for place, (method, run) in enumerate(runs):
            spent = run.epoch + 1 if cost == "epoch" else run.calls
            axes.plot(spent, positive(run.gap), label=label(method), lw=1.3, **stroke(place))
        axes.set(xlabel="epoch + 1" if cost == "epoch" else "calls")
    for axes in chart.axes:
        logarithmic(axes, "xy")
    chart.axes[0].set(ylabel="J(w) − J(w*)")
    chart.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    ends = runs.last()
    each = (ends.calls / ends.epoch.clip(lower=1)).sort_values()
    chart.caption = (
        f"An epoch costs from {number(each.iloc[0], 2)} calls in {label(each.index[0])} to "
        f"{number(each.iloc[-1], 2)} in {label(each.index[-1])}. These runs are not tuned, and the "
        "fixed steps, Nesterov and heavy ball are given the extreme curvatures for nothing."
    )
    return chart


def tuned_searches(tuned: pd.DataFrame, objective: pd.DataFrame, spectrum: pd.DataFrame) -> Chart:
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
