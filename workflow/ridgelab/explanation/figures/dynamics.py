"""Why some cells are fast: long steps on average, which resonance makes possible."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.ticker import FixedLocator

from ridgelab.charts import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    left_empty,
    line,
    logarithmic,
    say_empty,
)
from ridgelab.descent.costs import with_costs
from ridgelab.descent.figures.heat import cost_scale, describe_cells, grid_of, heat_map
from ridgelab.wording import number

NEAR = 0.1
"""A ladder resonates if one of its steps is within this fraction of 1/L."""
MOST_PANELS = 3
MOST_LINES = 9


def mean_step(dynamics: pd.DataFrame) -> Chart:
    """Map each cell's mean step, and set the epochs that it predicts beside the true ones."""
    chart = Chart("Epochs are flow time divided by the mean step", 12, 5.2)
    left, right = chart.panels(2, width_ratios=(4, 3))
    scale = cost_scale(grid_of(dynamics, "mean_step_l"))
    heat_map(
        chart,
        left,
        dynamics,
        "mean_step_l",
        "mean step × L",
        text="{:.3g}".format,
        scale=scale,
        colours="viridis",
    )
    chart.cells.clear()
    names = {"mean_step_l": "mean step × L", "predicted_epochs": "predicted epochs"}
    names |= {"rungs_used": "rungs used", "cycle_length": "cycle length"}
    describe_cells(chart, left, dynamics.astype({"cycle_length": float}), names)

    done = dynamics[(dynamics.status == "converged") & (dynamics.epochs > 0)]
    right.set(xlabel="predicted epochs: flow time / mean step", ylabel="actual epochs")
    if done.empty:
        say_empty(right, "No cell took a step and reached the tolerance.")
        chart.caption = (
            "No cell took a step and reached the tolerance, so there is nothing to predict."
        )
        return chart
    for locked, cells in done.groupby("locked"):
        if locked:
            style = {"color": ORANGE, "marker": "s", "label": "locked into a cycle"}
        else:
            style = {"color": BLUE, "marker": "o", "label": "not locked"}
        sns.scatterplot(cells, x="predicted_epochs", y="epochs", ax=right, s=30, **style)
    ends = [done.epochs.min(), done.epochs.max()]
    line(right, ends, ends, color=GREY, ls="--", label="equal", zorder=0)
    logarithmic(right, "xy")
    miss = (done.predicted_epochs / done.epochs - 1).abs()
    chart.caption = (
        f"The prediction is off by {miss.median():.1%} in the median cell, "
        f"and by at most {miss.max():.1%}."
    )
    for locked, steps in done.groupby("locked").mean_step_l:
        kind = "that lock into a cycle" if locked else "that do not lock"
        chart.caption += (
            f" The {len(steps)} cells {kind} step {steps.median():.3g}/L in the median."
        )
    return chart


def resonance(resonance: pd.DataFrame) -> Chart:
    """Draw the epochs against how near to 1/L the nearest step is."""
    runs = with_costs(resonance)
    if runs.empty:
        return left_empty(
            Chart("Sliding each β's steps past 1/L"),
            "Skipped: this test needs a quadratic on which descent can finish.",
        )
    alphas = _at_most(runs.alpha, MOST_PANELS)
    betas = _at_most(runs.beta, MOST_LINES)
    chart = Chart("Sliding each β's steps past 1/L, by changing the initial step", 12, 4.6)
    panels = chart.panels(len(alphas), sharey=True)
    for axes, alpha in zip(panels, alphas, strict=True):
        for beta, colour in zip(betas, sns.color_palette("viridis", len(betas)), strict=True):
            slide = runs[(runs.alpha == alpha) & (runs.beta == beta)]
            axes.plot(
                slide.detuning,
                slide.epochs,
                ".-",
                ms=3,
                lw=0.9,
                color=colour,
                label=f"β = {beta:g}",
            )
        axes.axvline(1, color=GREY, ls="--")
        axes.set(title=f"α = {alpha:g}", xlabel="the step nearest to 1/L, times L")
    for axes in panels:
        logarithmic(axes, "xy")
    panels[0].set(ylabel="epochs to the tolerance")
    if runs.detuning.between(0.5, 2).any():
        for axes in panels:
            axes.set(xlim=(0.5, 2))
            axes.xaxis.set_major_locator(FixedLocator([0.5, 0.7, 1, 1.4, 2]))
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    chart.caption = _resonance_caption(runs)
    return chart


def _at_most(values: pd.Series, count: int) -> np.ndarray:
    """Choose so many distinct values, spread evenly among them all."""
    return np.unique(np.quantile(values.unique(), np.linspace(0, 1, count), method="nearest"))


def _resonance_caption(runs: pd.DataFrame) -> str:
    near = (runs.detuning - 1).abs() <= NEAR
    on, off = (runs[mask].groupby(["alpha", "beta"]).epochs.median() for mask in (near, ~near))
    gain = (off / on).replace([np.inf, 0], np.nan).dropna()
    if gain.empty:
        return "No β here has converged runs both on and off resonance to compare."
    return (
        f"With a step within {NEAR:.0%} of 1/L, {(gain > 1).sum()} of {len(gain)} pairs need fewer "
        f"epochs than without one. They are {number(gain.median(), 2)} times as fast in the "
        f"median, and {number(gain.max(), 2)} at most. A large β always has such a step, and is "
        "not compared."
    )
