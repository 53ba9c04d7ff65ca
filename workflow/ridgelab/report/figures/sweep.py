"""A sweep: its maps side by side, and its answers against each swept key."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from ridgelab.descent.tables import GOALS, with_costs
from ridgelab.report.figures.charts import BLUE, PALETTE, Chart, logarithmic, positive, say_empty
from ridgelab.report.figures.heat import COST_COLOURS, axis_names, cost_bar, cost_scale, grid_of
from ridgelab.wording import distinct, label, number, short

MOST_MAPS = 24
MOST_KEYS = 4
MOST_LINES = 6
MOST_TICKS = 12


def _keys(table: pd.DataFrame) -> list[str]:
    """Return the swept keys, which are the columns with a dotted name."""
    return [name for name in table if "." in name]


def _named(keys: list[str], values: tuple[object, ...]) -> Iterator[str]:
    for key, value in zip(keys, values, strict=True):
        text = f"{value:.6g}" if isinstance(value, float) else short(str(value), 16)
        yield f"{key.rpartition('.')[2]} = {text}"


def maps(sweep_descent: pd.DataFrame) -> Chart:
    """Map the total loops at each point, on one scale."""
    keys = _keys(sweep_descent)
    cells = with_costs(sweep_descent)
    points = list(cells.groupby(keys, sort=False))
    chosen = np.unique(np.linspace(0, len(points) - 1, MOST_MAPS).round().astype(int))
    shown = [points[place] for place in chosen]
    rows = math.ceil(len(shown) / 6)
    columns = math.ceil(len(shown) / rows)
    width = max(2.1 * columns + 1.4, 6.5)
    height = 1.1 + rows * (1.8 + 0.17 * len(keys))
    chart = Chart("Total loops to the tolerance, across the sweep", width, height)
    panels = chart.panels(columns, rows)
    scale = cost_scale(cells[["total_loops"]])
    colours = colormaps[COST_COLOURS].with_extremes(bad="0.8")
    for axes, (values, point) in zip(panels, shown, strict=False):
        grid = grid_of(point, "total_loops")
        image = axes.imshow(grid.clip(lower=1).mask(np.isinf(grid)), colours, scale, aspect="auto")
        axes.set_title("\n".join(_named(keys, values)), size=9)
        for axis, ticks in ((axes.xaxis, grid.columns), (axes.yaxis, grid.index)):
            places = np.unique([0, len(ticks) // 2, len(ticks) - 1])
            axis.set_ticks(places, [f"{tick:.3g}" for tick in ticks[places]], size=8)
        axes.grid(False)
    for unused in panels[len(shown) :]:
        unused.set_visible(False)
    cost_bar(chart.colorbar(image, ax=panels, label="total loops", aspect=12 * rows))
    chart.supxlabel(axis_names(cells)["xlabel"], size=10)
    chart.supylabel("α (sufficient decrease)", size=10)
    chart.caption = (
        f"{len(shown):,} of the {len(points):,} points are shown, on one colour scale. "
        "A grey cell did not reach the tolerance."
    )
    return chart


def costs(sweep_descent: pd.DataFrame) -> Chart:
    """Draw the best cell's costs against each swept key."""
    keys = _keys(sweep_descent)
    best = with_costs(sweep_descent).groupby(keys, sort=False)[list(GOALS)].min().reset_index()
    quantities = {goal: f"fewest {label(goal)}" for goal in GOALS}
    chart = _against_keys("The best cell of the grid, across the sweep", best, quantities)
    loops = best.total_loops[np.isfinite(best.total_loops)]
    chart.caption = f"Some cell reaches the tolerance at {len(loops):,} of {len(best):,} points."
    if len(loops):
        where = ", ".join(_named(keys, tuple(best.loc[loops.idxmin(), keys])))
        chart.caption += (
            f" The cheapest takes from {number(loops.min())} total loops, at {where}, "
            f"to {number(loops.max())}."
        )
    return chart


def lambdas(sweep_lambdas: pd.DataFrame) -> Chart:
    """Draw the selected λ against each swept key."""
    chosen = sweep_lambdas[sweep_lambdas.selected]
    names = " or ".join(map(label, chosen.criterion.unique()[:3]))
    chart = _against_keys(f"λ by {names}, across the sweep", chosen, {"lambda": "selected λ"})
    low = chosen["lambda"].min()
    high = chosen["lambda"].max()
    chart.caption = f"The selected λ runs from {number(low)} to {number(high)}."
    return chart


def _against_keys(title: str, points: pd.DataFrame, quantities: dict[str, str]) -> Chart:
    """Draw each quantity against each key, with one line for each setting of the other keys."""
    keys = sorted(_keys(points), key=lambda key: -points[key].nunique())
    drawn = [key for key in keys if points[key].nunique() > 1][:MOST_KEYS] or keys[:1]
    chart = Chart(title, max(4.6 * len(drawn), 7), 1 + 3.1 * len(quantities))
    panels = chart.panels(len(drawn), len(quantities)).reshape(len(quantities), -1)
    for row, (column, name) in zip(panels, quantities.items(), strict=True):
        for axes, key in zip(row, drawn, strict=True):
            _lines(axes, points, key, [k for k in keys if k != key], column)
            axes.set(xlabel=key, ylabel=name)
    return chart


def _is_even(values: pd.Series) -> bool:
    gaps = np.diff(np.unique(values))
    return len(gaps) > 1 and gaps.max() < 3 * gaps.min()


def _lines(axes: Axes, points: pd.DataFrame, key: str, others: list[str], column: str) -> None:
    numeric = points[key].dtype.kind in "if"
    codes, names = pd.factorize(points[key])
    points = points.assign(x=points[key] if numeric else codes)
    groups = list(points.groupby(others, sort=False)) if others else [((), points)]
    few = len(groups) <= MOST_LINES
    for place, (values, group) in enumerate(groups):
        style = {"color": PALETTE[place] if few else BLUE, "alpha": 1 if few else 0.3, "ms": 4}
        text = ", ".join(_named(others, values))
        group = group.sort_values("x")
        axes.plot(group.x, positive(group[column]), "o-" if numeric else "o", label=text, **style)
    if not numeric:
        places = range(0, len(names), math.ceil(len(names) / MOST_TICKS))
        axes.set_xticks(
            places, distinct((str(names[i]) for i in places), 14), rotation=30, ha="right"
        )
    elif points.x.max() > 20 * points.x.min() > 0 and not _is_even(points.x):
        logarithmic(axes, "x")
    elif points[key].dtype.kind == "i":
        axes.locator_params(axis="x", integer=True)
    if positive(points[column]).isna().all():
        say_empty(axes, "No point has a value.")
    elif positive(points[column]).max() > 5 * positive(points[column]).min():
        logarithmic(axes, "y")
    if few and len(groups) > 1:
        axes.legend(fontsize=8)
