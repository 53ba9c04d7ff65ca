"""The descent grid, in both stopping modes."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.colors import Normalize

from ridgelab.charts import Chart, line
from ridgelab.config.schema import CLASSIC_SEARCHES
from ridgelab.descent.costs import PAIR, after_fixed_epochs, to_tolerance
from ridgelab.descent.figures.heat import axis_names, heat_map, titled
from ridgelab.numerics.descent.loop import NOTHING
from ridgelab.wording import label, number, pair

ZERO_DIGITS = 324
"""−log₁₀ of the size at which a norm becomes 0 in float64, and a fixed-epoch run ends."""


class Progress(NamedTuple):
    """Each cell's `score` after the fixed epochs, where higher is better, and the words for it."""

    cells: pd.DataFrame
    title: str
    quantity: str
    remark: str = ""


def _progress(descent: pd.DataFrame, objective: pd.DataFrame) -> Progress:
    cells = after_fixed_epochs(descent).reset_index()
    digits = -np.log10(cells.grad_norm.where(cells.grad_norm > 0))
    failed = np.isinf(digits) | ((cells.status == "step_underflow") & (cells.epochs == 0))
    if digits.notna().all():
        title = f"Gradient norm after {cells.epochs.max():,} epochs"
        return Progress(cells.assign(score=digits.mask(failed)), title, "−log₁₀ ‖∇J‖")
    # The general loop counts a larger gradient as 0 than the kernels do.
    first = cells.iloc[0]
    keeps_exponents = first.search in CLASSIC_SEARCHES and first.direction == "gradient"
    zero = ZERO_DIGITS if keeps_exponents else -np.log10(NOTHING)
    gained = digits.fillna(zero).mask(failed) + np.log10(objective.first_grad_norm.iloc[0] or 1)
    return Progress(
        cells.assign(score=100 * gained / cells.epochs.where(cells.epochs > 0)),
        "How fast the gradient norm falls",
        "digits of ‖∇J‖ per 100 epochs",
        f" The gradient reaches 0 early in {digits.isna().sum()} of {len(cells)} cells, so the "
        "figure shows its rate of fall.",
    )


def gradient_map(descent: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    """Map how far each cell gets in the fixed epochs."""
    cells, title, quantity, remark = _progress(descent, objective)
    chart = Chart(f"{titled(title, cells)} (higher is better)", 8, 6)
    known = cells.score.dropna() if cells.score.notna().any() else pd.Series([0.0])
    scale = Normalize(known.min(), max(known.quantile(0.95), known.min() + 0.1))
    (axes,) = chart.panels(1)
    heat_map(
        chart,
        axes,
        cells,
        "score",
        quantity,
        text="{:z.1f}".format,
        scale=scale,
        colours="viridis",
        extend="max",
    )
    best = cells.loc[cells.score.fillna(0).idxmax()]
    chart.caption = (
        f"In {quantity}, the grid's best cell is {pair(best.alpha, best.beta)}, at "
        f"{number(best.score, 3)}, and the median is {number(known.median(), 3)}. The colours stop "
        f"at the 95th percentile, so that a few cells do not flatten the rest.{remark}"
    )
    return chart


def gradient_by_beta(descent: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    """Draw the same against β, with a line for each α."""
    cells, title, quantity, remark = _progress(descent, objective)
    chart = Chart(f"{titled(title, cells)}, against β", 8, 5)
    (axes,) = chart.panels(1)
    alphas = np.unique(np.quantile(cells.alpha, np.linspace(0, 1, 12), method="nearest"))
    colours = sns.color_palette("viridis", len(alphas))
    for alpha, colour, marker in zip(alphas, colours, "osD^vP*X<>ph", strict=False):
        row = cells[cells.alpha == alpha]
        line(axes, row.beta, row.score, color=colour, marker=marker, ms=7, label=f"α = {alpha:g}")
    axes.set(xlabel=axis_names(cells)["xlabel"], ylabel=f"{quantity} (higher is better)")
    typical = cells.groupby("beta").score.median().fillna(0)
    chart.caption = (
        f"The median across α is best at β = {typical.idxmax():g} ({number(typical.max(), 3)}) "
        f"and worst at β = {typical.idxmin():g} ({number(typical.min(), 3)}).{remark}"
    )
    return chart


def epochs_map(descent: pd.DataFrame, spread: pd.DataFrame) -> Chart:
    """Map the epochs to the tolerance."""
    return _cost_map(descent, spread, "epochs", "Epochs to the tolerance")


def loops_map(descent: pd.DataFrame, spread: pd.DataFrame) -> Chart:
    """Map the epochs and backtracks to the tolerance."""
    title = "Total loops (epochs + backtracks) to the tolerance"
    return _cost_map(descent, spread, "total_loops", title)


def _cost_map(descent: pd.DataFrame, spread: pd.DataFrame, goal: str, title: str) -> Chart:
    chart = Chart(titled(title, descent), 8, 6)
    cells = to_tolerance(descent).join(spread.set_index(PAIR))
    (axes,) = chart.panels(1)
    heat_map(chart, axes, cells.reset_index(), goal, label(goal), ranges=True)
    reached = cells[goal][np.isfinite(cells[goal])]
    if len(reached):
        chart.caption = (
            f"From {number(reached.min())} {label(goal)} at {pair(*reached.idxmin())} to "
            f"{number(reached.max())} at {pair(*reached.idxmax())}. "
        )
    chart.caption += f"{len(reached)} of {len(cells)} cells reach the tolerance."
    if chaotic := int((cells[f"{goal}_high"] > 1.01 * cells[f"{goal}_low"]).sum()):
        chart.caption += (
            f" Of the {len(spread)} that were run again with the curvatures nudged by 1e-7, "
            f"{chaotic} move by over 1%. A range under a count is that of those runs."
        )
    return chart
