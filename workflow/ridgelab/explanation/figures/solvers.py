"""The line searches among their baselines."""

import numpy as np
import pandas as pd

from ridgelab.charts import PALETTE, Chart, logarithmic, positive
from ridgelab.descent.costs import CALLS
from ridgelab.wording import label, number

COLOURS = 6
DASHES = ("-", "--", ":")


def draw(solvers: pd.DataFrame) -> Chart:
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
            dashes = DASHES[place // COLOURS % len(DASHES)]
            style = {"color": PALETTE[place % COLOURS], "ls": dashes, "lw": 1.3}
            spent = run.epoch + 1 if cost == "epoch" else run.calls
            axes.plot(spent, positive(run.gap), label=label(method), **style)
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
