"""The dense map of (α, β), with the curves that theory draws on it."""

import numpy as np
import pandas as pd
from matplotlib import colormaps, patheffects
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ridgelab.charts import RED, Chart, left_empty
from ridgelab.descent.costs import GOALS, with_costs
from ridgelab.descent.figures.heat import (
    COST_COLOURS,
    axis_names,
    cost_bar,
    cost_scale,
    describe_cells,
    grid_of,
    titled,
)
from ridgelab.wording import label, number, pair

UNFINISHED = "0.75"
CLOSEST_LINES = 0.011
FAST = 4
"""A cell is fast if its mean step exceeds this over L: twice what a stable fixed step can be."""


def draw(atlas: pd.DataFrame, objective: pd.DataFrame) -> Chart:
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
