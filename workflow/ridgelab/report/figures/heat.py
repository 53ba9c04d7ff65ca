"""Heat maps over (α, β), with α upward and β rightward."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from ridgelab.descent.tables import LADDERED
from ridgelab.report.figures.charts import GREY, Chart
from ridgelab.wording import compact, label, method_label, number, short

MOST_ANNOTATED = 14
MOST_ROOMY = 10
"""The most cells along a side that have their values written in, and that have room for more."""

COST_COLOURS = "viridis_r"
CAUSES = {"max_epochs": "capped", "step_underflow": "under-\nflow", "diverged": "diver-\nged"}


def axis_names(cells: pd.DataFrame) -> dict[str, str]:
    """Say what α and β mean to the search that made some cells."""
    searches = set(cells.search)
    if searches <= {*LADDERED, "adaptive"}:
        return {"xlabel": "β (backtracking factor)", "ylabel": "α (sufficient decrease)"}
    if searches <= {"wolfe", "interpolating"}:
        return {"xlabel": "β = c₂ (curvature)", "ylabel": "α = c₁ (sufficient decrease)"}
    return {"xlabel": "β", "ylabel": "α"}


def titled(title: str, cells: pd.DataFrame) -> str:
    """Add the search's name to a title, unless it is plain Armijo."""
    if cells.empty:
        return title
    name = method_label(cells.iloc[0].get("direction", "gradient"), cells.search.iloc[0])
    return title if name == label("armijo") else f"{title}, for {short(name, 44)}"


def grid_of(cells: pd.DataFrame, column: str) -> pd.DataFrame:
    """Arrange one column as it is drawn: the largest α in the top row."""
    return cells.pivot(index="alpha", columns="beta", values=column).iloc[::-1]


def cost_scale(values: pd.DataFrame, ignored: float = 0) -> LogNorm:
    """Span the costs, apart from the `ignored` share at each end."""
    known = values.to_numpy()[np.isfinite(values) & (values > 0)]
    low, high = np.quantile(known, [ignored, 1 - ignored]) if len(known) else (1, 10)
    return LogNorm(low, max(high, 1.1 * low))


def cost_bar(bar: Any) -> None:
    """Give the colour bar of a cost round ticks."""
    wide = bar.vmax > 1000 * bar.vmin
    bar.locator = LogLocator(subs=(1,) if wide else (1, 2, 5))
    bar.minorlocator = NullLocator()
    bar.formatter = FuncFormatter(lambda value, _: compact(value) if value >= 10 else f"{value:g}")


def heat_map(
    chart: Chart,
    axes: Axes,
    cells: pd.DataFrame,
    column: str,
    quantity: str,
    *,
    text: Callable[[float], str] = compact,
    scale: Normalize | None = None,
    colours: str = COST_COLOURS,
    extend: str = "neither",
    ranges: bool = False,
) -> None:
    """Draw an annotated map. A cell whose value is not finite is blank, and says why.

    With `ranges`, a cell also shows the column's `_low` and `_high`, where those differ by 1%.
    """
    values = grid_of(cells, column)
    blank = ~np.isfinite(values)
    annotated = max(values.shape) <= MOST_ANNOTATED
    scale = scale or cost_scale(values)
    rows, columns = values.shape
    sns.heatmap(
        values.clip(lower=scale.vmin).mask(blank),
        ax=axes,
        norm=scale,
        vmin=scale.vmin,
        vmax=scale.vmax,
        cmap=colours,
        annot=values.mask(blank, 0).map(text) if annotated else None,
        fmt="",
        annot_kws={"fontsize": 8.5 if columns <= MOST_ROOMY else 6.5, "in_layout": False},
        linewidths=0.5 if annotated else 0,
        xticklabels=math.ceil(columns / MOST_ANNOTATED),
        yticklabels=math.ceil(rows / MOST_ANNOTATED),
        cbar_kws={"label": quantity, "extend": extend},
        rasterized=not annotated,
    )
    if isinstance(scale, LogNorm):
        cost_bar(axes.collections[0].colorbar)
    axes.set(**axis_names(cells))
    axes.grid(False)
    axes.tick_params(axis="y", rotation=0)
    if annotated:
        _write_causes(axes, cells, blank)
    names = {column: quantity}
    if ranges:
        names |= {f"{column}_low": "nudged, from", f"{column}_high": "nudged, to"}
        if max(values.shape) <= MOST_ROOMY:
            _write_ranges(axes, cells, column, text)
    describe_cells(chart, axes, cells, names)


def _write_causes(axes: Axes, cells: pd.DataFrame, blank: pd.DataFrame) -> None:
    statuses = grid_of(cells, "status").to_numpy() if "status" in cells else None
    for row, place in np.argwhere(blank):
        status = "not\nreached" if statuses is None else statuses[row, place]
        cause = CAUSES.get(status, status)
        axes.text(place + 0.5, row + 0.5, cause, ha="center", va="center", size=7.5, color=GREY)


def _write_ranges(
    axes: Axes, cells: pd.DataFrame, column: str, text: Callable[[float], str]
) -> None:
    """Write each range under its cell's value, in the same colour."""
    low = grid_of(cells, f"{column}_low").to_numpy()
    high = grid_of(cells, f"{column}_high").to_numpy()
    written = np.argwhere(np.isfinite(grid_of(cells, column)))
    for (row, place), value in zip(written, list(axes.texts), strict=False):
        if high[row, place] > 1.01 * low[row, place]:
            ends = f"{text(low[row, place])}–{text(high[row, place])}"
            colour = value.get_color()
            axes.text(
                place + 0.5, row + 0.78, ends, ha="center", va="center", size=5.5, color=colour
            )


def describe_cells(chart: Chart, axes: Axes, cells: pd.DataFrame, names: dict[str, str]) -> None:
    """Tell the report which columns to show, under which names, when the pointer is on a cell."""
    if len(cells) > MOST_ANNOTATED**2:  # the report's own map has them
        return
    always = [column for column in ("epochs", "backtracks", "status") if column in cells]
    fields = {}
    for column in dict.fromkeys([*names, *always]):
        values = grid_of(cells, column)
        spell: Any = label if column == "status" else number
        fields[names.get(column, column)] = [spell(v) for v in values.to_numpy().ravel().tolist()]
    where = {"alphas": values.index.tolist(), "betas": values.columns.tolist()}
    chart.cells.append((axes, where | {"fields": list(fields.items())}))
