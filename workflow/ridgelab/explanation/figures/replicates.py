"""What survives a change of data."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from ridgelab.charts import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    left_empty,
    logarithmic,
    say_empty,
)
from ridgelab.descent.costs import GOALS
from ridgelab.descent.figures.heat import heat_map
from ridgelab.wording import distinct, label, number, pair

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
