"""The descent grid, in both stopping modes."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.colors import Normalize

from ridgelab.figures.chart import Chart, line
from ridgelab.figures.heat import heat_map
from ridgelab.tables.costs import after_fixed_epochs, to_tolerance
from ridgelab.wording import label, number, pair

DIGITS = "−log₁₀ ‖∇J‖"


def _digits(descent: pd.DataFrame) -> pd.DataFrame:
    cells = after_fixed_epochs(descent).reset_index()
    return cells.assign(digits=-np.log10(cells.grad_norm.where(cells.grad_norm > 0)))


def gradient_map(descent: pd.DataFrame) -> Chart:
    cells = _digits(descent)
    chart = Chart(f"Gradient norm after {cells.epochs.max():,} epochs (higher is better)", 8, 6)
    known = cells.digits.dropna() if cells.digits.notna().any() else pd.Series([0.0])
    scale = Normalize(known.min(), max(known.quantile(0.95), known.min() + 0.1))
    (axes,) = chart.panels(1)
    heat_map(chart, axes, cells, "digits", DIGITS, "{:z.1f}".format, scale, "viridis", "max")
    best = cells.loc[cells.grad_norm.idxmin()]
    chart.caption = (
        f"The smallest gradient norm is {number(best.grad_norm, 2)}, at "
        f"{pair(best.alpha, best.beta)}; the median is {number(cells.grad_norm.median(), 2)}. "
        "The colours stop at the 95th percentile, so that a few cells do not flatten the rest."
    )
    if zero := int(cells.digits.isna().sum()):
        chart.caption += f" In {zero} blank cells the gradient reached 0."
    return chart


def gradient_by_beta(descent: pd.DataFrame) -> Chart:
    cells = _digits(descent)
    chart = Chart(f"Gradient norm after {cells.epochs.max():,} epochs, against β", 8, 5)
    (axes,) = chart.panels(1)
    alphas = np.unique(np.quantile(cells.alpha, np.linspace(0, 1, 12), method="nearest"))
    colours = sns.color_palette("viridis", len(alphas))
    for alpha, colour, marker in zip(alphas, colours, "osD^vP*X<>ph", strict=False):
        row = cells[cells.alpha == alpha]
        line(axes, row.beta, row.digits, color=colour, marker=marker, ms=7, label=f"α = {alpha:g}")
    axes.set(xlabel="β (backtracking factor)", ylabel=f"{DIGITS} (higher is better)")
    typical = cells.groupby("beta").grad_norm.median()
    chart.caption = (
        f"Across α, the median gradient norm is smallest at β = {typical.idxmin():g} "
        f"({number(typical.min(), 2)}) and largest at β = {typical.idxmax():g} "
        f"({number(typical.max(), 2)})."
    )
    return chart


def epochs_map(descent: pd.DataFrame) -> Chart:
    return _cost_map(descent, "epochs", "Epochs to the tolerance")


def loops_map(descent: pd.DataFrame) -> Chart:
    return _cost_map(descent, "total_loops", "Total loops (epochs + backtracks) to the tolerance")


def _cost_map(descent: pd.DataFrame, goal: str, title: str) -> Chart:
    chart, cells = Chart(title, 8, 6), to_tolerance(descent)
    heat_map(chart, chart.panels(1)[0], cells.reset_index(), goal, label(goal))
    reached = cells[goal][np.isfinite(cells[goal])]
    if len(reached):
        chart.caption = (
            f"From {number(reached.min())} {label(goal)} at {pair(*reached.idxmin())} to "
            f"{number(reached.max())} at {pair(*reached.idxmax())}. "
        )
    chart.caption += f"{len(reached)} of {len(cells)} cells reach the tolerance."
    return chart
