"""One run of descent beside the closed form."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from ridgelab.charts import GREY, Chart, line, logarithmic, positive
from ridgelab.descent.losses import is_least_squares
from ridgelab.wording import distinct, label, number, pair

MOST_BARS = 50


def draw(
    demonstration: pd.DataFrame, demonstration_weights: pd.DataFrame, objective: pd.DataFrame
) -> Chart:
    """Draw the run's objective, its distance from the minimiser, and its last coefficients."""
    last = demonstration.iloc[-1]
    minimum = objective.minimum.iloc[0]
    exact = "closed form" if is_least_squares(objective) else "Newton fit"
    name = pair(last.alpha, last.beta)
    chart = Chart(f"Descent at (α, β) = {name} beside the {exact}", 10, 7)
    panels = chart.subplot_mosaic([["objective", "distance"], ["weights", "weights"]])

    axes = panels["objective"]
    line(axes, demonstration.epoch + 1, positive(demonstration.objective), label="descent")
    if minimum > 0:
        axes.axhline(minimum, color=GREY, ls="--", label=f"{exact}: {minimum:.9g}")
        axes.legend()
    axes.set(xlabel="epoch + 1", ylabel="objective J(w)")
    logarithmic(axes, "xy")

    axes = panels["distance"]
    line(axes, demonstration.epoch, positive(demonstration.distance))
    axes.set(xlabel="epoch", ylabel="‖w − w*‖")
    logarithmic(axes, "y")

    _bars(panels["weights"], demonstration_weights, exact)
    if np.isnan(minimum):
        chart.caption = (
            f"After {last.epoch:,.0f} epochs, J is {last.objective:.9g}. The minimum is not known."
        )
        return chart
    chart.caption = (
        f"After {last.epoch:,.0f} epochs, J is {last.objective:.9g} against the {exact}'s "
        f"{minimum:.9g}, and ‖w − w*‖ is {number(last.distance, 2)}."
    )
    return chart


def _bars(axes: Axes, every: pd.DataFrame, exact: str) -> None:
    """Draw the largest coefficients of descent, of the `exact` fit and of the truth."""
    weights = every.dropna(axis=1)
    ranked = weights.get("closed_form", every.descent)
    weights = weights.loc[ranked.abs().nlargest(MOST_BARS).index.sort_values()]
    bars = weights.drop(columns="feature").reset_index(drop=True)
    bars.columns = [exact if column == "closed_form" else label(column) for column in bars]
    places = np.arange(len(bars))
    width = 0.8 / bars.shape[1]
    for index, (kind, colour) in enumerate(zip(bars, sns.color_palette(), strict=False)):
        centres = places - 0.4 + (index + 0.5) * width
        axes.bar(centres, bars[kind], width, color=colour, lw=0, label=kind)
    axes.set_xticks(places, distinct(weights.feature, 16), rotation=90, size=8)
    which = f", the {MOST_BARS} largest" if len(every) > MOST_BARS else ""
    axes.set(xlabel=f"feature{which}", ylabel="coefficient", xlim=(-0.6, len(bars) - 0.4))
    axes.grid(False, axis="x")
    axes.legend(ncols=3)
