"""Why some cells are fast, and how much of that survives a change of data."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.ticker import FixedLocator

from ridgelab.descent.tables import GOALS, with_costs
from ridgelab.report.figures.charts import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    left_empty,
    line,
    logarithmic,
    say_empty,
)
from ridgelab.report.figures.heat import cost_scale, describe_cells, grid_of, heat_map
from ridgelab.wording import distinct, label, number, pair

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


MOST_FEATURES = 12


def maps(cell_summary: pd.DataFrame) -> Chart:
    """Map each cell's median cost over the replicates, and how often it wins."""
    chart = Chart("The tolerance grid over replicates", 12.5, 9.5)
    sentences = []
    if cell_summary["median"].isna().all():
        return left_empty(chart, "Descent ran on no replicate.")
    for (left, right), goal in zip(chart.panels(2, 2).reshape(2, 2), GOALS, strict=True):
        cells = cell_summary[cell_summary.goal == goal]
        heat_map(chart, left, cells, "median", f"median {label(goal)}")
        left.set_title(f"Median {label(goal)}")
        cells = cells.assign(wins=100 * cells.win_share.fillna(0))
        scale = Normalize(0, max(cells.wins.max(), 1))
        heat_map(
            chart,
            right,
            cells,
            "wins",
            "% of replicates won",
            text=lambda share: f"{share:.0f}" if share else "",
            scale=scale,
            colours="mako_r",
        )
        right.set_title(f"Share of replicates with the fewest {label(goal)}")
        best = cells.loc[cells.wins.idxmax()]
        if best.wins:
            sentences.append(
                f"In {label(goal)}, {pair(best.alpha, best.beta)} wins most ({best.wins:.0f}%), "
                f"and its median rank is {best.median_rank:g} of {len(cells)}."
            )
    chart.caption = " ".join(sentences) or "No cell reaches the tolerance on any replicate."
    return chart


def fits(
    replicate_lambdas: pd.DataFrame, replicate_coefficients: pd.DataFrame, features: pd.DataFrame
) -> Chart:
    """Draw the spread of each criterion's λ, and of the least stable coefficients."""
    chart = Chart("The choice of λ and the coefficients over replicates", 12, 5.4)
    left, right = chart.panels(2)
    chosen = replicate_lambdas.pivot(index="seed", columns="criterion", values="lambda")
    chosen = chosen[replicate_lambdas.criterion.unique()].dropna(axis=1, how="all")
    if chosen.empty:
        say_empty(left, "No replicate was fitted.")
        chart.caption = "No replicate was drawn, or every feature is constant in each."
        return chart
    _spreads(left, chosen, 0, BLUE, None)
    left.set_yticks(range(chosen.shape[1]), map(label, chosen))
    left.set(xlabel="chosen λ")
    logarithmic(left, "x")

    # Each synthetic replicate draws its own signs for the true weights, so compare errors.
    rows = replicate_coefficients
    truth = rows.true_weight.fillna(0)
    scale = rows.feature.map(features.set_index("feature").scale)
    ridge, plain = (
        ((rows[kind] - truth) * scale).set_axis([rows.seed, rows.feature]).unstack()
        for kind in ("ridge", "least_squares")
    )
    ridge_width = ridge.quantile(0.9) - ridge.quantile(0.1)
    plain_width = plain.quantile(0.9) - plain.quantile(0.1)
    compared = bool(plain.notna().all(axis=None))
    shown = (plain_width if compared else ridge_width).nlargest(MOST_FEATURES).index
    if compared:
        _spreads(right, plain[shown], -0.17, ORANGE, "no penalty")
    _spreads(right, ridge[shown], 0.17, BLUE, "ridge, with λ selected anew")
    right.axvline(0, color=GREY, lw=0.8)
    right.set_yticks(range(len(shown)), distinct(shown))
    quantity = "error in the coefficient" if rows.true_weight.notna().any() else "coefficient"
    right.set(xlabel=f"{quantity}, on the fitted scale")
    chart.legend(
        *right.get_legend_handles_labels(), loc="outside lower right", ncols=2, frameon=False
    )
    low, high = chosen["loo"].quantile([0.1, 0.9])
    chart.caption = (
        f"Dots are medians over {len(chosen)} replicates, and bars span the middle 80%. "
        f"Leave-one-out chooses λ from {number(low, 2)} to {number(high, 2)}. "
        "The least stable columns are shown."
    )
    if compared:
        ratio = number((ridge_width / plain_width).median(), 2)
        chart.caption += (
            f" The median ridge coefficient varies {ratio} times as much as with no penalty."
        )
    return chart


def _spreads(
    axes: Axes, table: pd.DataFrame, offset: float, colour: object, name: str | None
) -> None:
    """Draw each column's median, with a bar over its middle 80%."""
    low, middle, high = table.quantile([0.1, 0.5, 0.9]).to_numpy()
    places = np.arange(table.shape[1]) + offset
    axes.errorbar(
        middle, places, xerr=(middle - low, high - middle), fmt="o", color=colour, label=name
    )
    axes.set_ylim(table.shape[1] - 0.4, -0.6)
