"""Maps of (α, β): the grid in both stopping modes, and the atlas with the curves of theory."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import colormaps, patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ridgelab.config.schema import CLASSIC_SEARCHES
from ridgelab.descent.loop import NOTHING
from ridgelab.descent.tables import GOALS, PAIR, after_fixed_epochs, to_tolerance, with_costs
from ridgelab.report.figures.charts import RED, Chart, left_empty, line
from ridgelab.report.figures.heat import (
    COST_COLOURS,
    axis_names,
    cost_bar,
    cost_scale,
    describe_cells,
    grid_of,
    heat_map,
    titled,
)
from ridgelab.wording import label, number, pair

ZERO_DIGITS = 324
"""−log₁₀ of the size at which a norm becomes 0 in float64, and a fixed-epoch run ends."""


class Progress(NamedTuple):
    """Each cell's `score` after the fixed epochs, where higher is better, and the words for it."""

    cells: pd.DataFrame
    title: str
    quantity: str
    remark: str = ""


EXACT = (
    " The smallest norms are those of exact arithmetic. Weights that are rounded to float64 could "
    "not reach them."
)


def _progress(descent: pd.DataFrame, objective: pd.DataFrame) -> Progress:
    cells = after_fixed_epochs(descent).reset_index()
    digits = -np.log10(cells.grad_norm.where(cells.grad_norm > 0))
    failed = np.isinf(digits) | ((cells.status == "step_underflow") & (cells.epochs == 0))
    if digits.notna().all():
        title = f"−log₁₀ of the gradient norm after {cells.epochs.max():,} epochs"
        is_beyond = cells.grad_norm.min() < np.finfo(float).eps * objective.first_grad_norm.iloc[0]
        remark = EXACT if is_beyond else ""
        return Progress(cells.assign(score=digits.mask(failed)), title, "−log₁₀ ‖∇J‖", remark)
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


UNFINISHED = "0.75"
CLOSEST_LINES = 0.011
FAST = 4
"""A cell is fast if its mean step exceeds this over L: twice what a stable fixed step can be."""


def atlas_map(atlas: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    """Map the atlas's epochs and its total loops."""
    cells = with_costs(atlas)
    problem = objective.iloc[0]
    side = cells.alpha.nunique()
    if not side:
        why = "Skipped: the spectrum forecasts that no cell would reach the tolerance."
        return left_empty(Chart("The (α, β) atlas"), why)
    chart = Chart(
        titled(f"The (α, β) atlas: {side} × {side} runs to the tolerance", cells), 12, 5.9
    )
    armijo = cells.search.iloc[0] == "armijo" and cells.direction.iloc[0] == "gradient"
    for axes, goal in zip(chart.panels(2), GOALS, strict=True):
        values = grid_of(cells, goal)
        alphas = values.index.to_numpy()[::-1]
        betas = values.columns.to_numpy()
        extent = [*_edges(betas), *_edges(alphas)]
        colours = colormaps[COST_COLOURS].with_extremes(bad=UNFINISHED)
        image = axes.imshow(
            values.clip(lower=1).mask(np.isinf(values)),
            cmap=colours,
            norm=cost_scale(values, ignored=0.01),
            extent=extent,
            aspect="auto",
            interpolation="none",
        )
        cost_bar(chart.colorbar(image, label=label(goal), extend="both"))
        if armijo:
            _theory(axes, betas, problem.initial_step * problem.lipschitz)
        axes.set(
            xlim=extent[:2], ylim=extent[2:], title=label(goal).capitalize(), **axis_names(cells)
        )
        axes.grid(False)
        describe_cells(chart, axes, cells[["alpha", "beta", goal, "status"]], {goal: label(goal)})
    theory: list[Artist] = [
        Line2D([], [], color=RED, lw=1.5, label="resonance: βʲ·s·L = 1"),
        Line2D([], [], color="black", ls="--", label="edge of the slow region: α = β/(1 + β)"),
    ]
    key = theory if armijo else []
    if np.isinf(cells.epochs).any():
        key.append(Patch(color=UNFINISHED, label="did not reach the tolerance"))
    if key:
        chart.legend(handles=key, loc="outside lower center", ncols=3, frameon=False)
    chart.caption = _caption(cells, problem.flow_time * problem.lipschitz)
    return chart


def _edges(centres: np.ndarray) -> tuple[float, float]:
    """Return where the first of some evenly spaced cells begins, and where the last ends."""
    return 1.5 * centres[0] - centres[1] / 2, 1.5 * centres[-1] - centres[-2] / 2


def _theory(axes: Axes, betas: np.ndarray, reach: float) -> None:
    """Draw the resonant β while they are far enough apart to be told from each other."""
    if reach > 1:
        resonant = reach ** (-1 / np.arange(1, 2000))
        apart = np.append(np.diff(resonant), 0) > CLOSEST_LINES * (betas[-1] - betas[0])
        shown = resonant[apart & (resonant >= betas[0]) & (resonant <= betas[-1])]
        across = axes.get_xaxis_transform()
        axes.vlines(shown, 0, 1, transform=across, color=RED, lw=0.5, alpha=0.55)
        axes.vlines(shown, 0, 0.03, transform=across, color=RED, lw=1.5)
    outline = [patheffects.withStroke(linewidth=3, foreground="white")]
    axes.plot(betas, betas / (1 + betas), "--", color="black", path_effects=outline)


def _caption(cells: pd.DataFrame, flow: float) -> str:
    reached = cells[np.isfinite(cells.epochs)]
    text = f"{len(reached):,} of {len(cells):,} cells reach the tolerance."
    if reached.empty:
        return text
    best = reached.loc[reached.epochs.idxmin()]
    text += f" Their fewest epochs are {number(best.epochs)}, at {pair(best.alpha, best.beta)}."
    if best.search != "armijo" or best.direction != "gradient":
        return text
    fine = cells[cells.beta >= 0.7]
    fast = (fine.epochs < flow / FAST).groupby(fine.alpha >= fine.beta / (1 + fine.beta)).mean()
    if len(fast) == 2:
        text += (
            f" For β ≥ 0.7, the mean step exceeds {FAST}/L in {fast[True]:.1%} of the cells above "
            f"the dashed edge and in {fast[False]:.1%} of those below it."
        )
    return f"{text} Resonance lines are left out where they crowd together."
