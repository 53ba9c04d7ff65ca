"""The textbook's arithmetic beside the exact one."""

import numpy as np
import pandas as pd
import seaborn as sns

from ridgelab.charts import BLUE, GREY, ORANGE, Chart, logarithmic, positive
from ridgelab.wording import label, number

MARKERS = {"converged": "o", "step underflow": "X", "max epochs": "^", "stalled": "s"}


def draw(roundoff: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    """Draw how each cell of the comparison ends, in both arithmetics."""
    alphas = ", ".join(f"{alpha:g}" for alpha in np.unique(roundoff.alpha)[:6])
    chart = Chart(f"Round-off: float64 beside exact arithmetic at α = {alphas}", 10.5, 4.4)
    left, right = chart.panels(2)
    runs = roundoff.assign(
        status=roundoff.status.map(label), grad_norm=positive(roundoff.grad_norm)
    )
    for axes, column in ((left, "epochs"), (right, "grad_norm")):
        sns.scatterplot(
            runs,
            x="beta",
            y=column,
            hue="arithmetic",
            palette={"exact": BLUE, "float64": ORANGE},
            size="arithmetic",
            sizes={"exact": 150, "float64": 60},
            style="status",
            markers=MARKERS,
            legend=axes is right,
            ax=axes,
        )
    if tolerance := objective.tolerance.iloc[0]:
        right.axhline(tolerance, color=GREY, ls="--", label="tolerance", zorder=0)
    left.set(xlabel="β", ylabel="epochs until the run ended", ylim=(0, None))
    right.set(xlabel="β", ylabel="‖∇J‖ when the run ended")
    logarithmic(right, "y")
    right.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    failed = roundoff[roundoff.status == "step_underflow"]
    count = failed.arithmetic.value_counts()
    chart.caption = (
        f"The step underflows in {count.get('float64', 0)} of {len(roundoff) // 2} cells in "
        f"float64, and in {count.get('exact', 0)} in exact arithmetic."
    )
    if len(failed):
        chart.caption += (
            f" Those runs end with ‖∇J‖ from {number(failed.grad_norm.min(), 2)} to "
            f"{number(failed.grad_norm.max(), 2)}, against a tolerance of {number(tolerance, 2)}."
        )
    return chart
