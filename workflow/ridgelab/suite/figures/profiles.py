"""The performance profiles."""

import pandas as pd

from ridgelab.charts import PALETTE, Chart, legend_beside, logarithmic
from ridgelab.wording import label

COLOURS = 6
DASHES = ("-", "--", ":")


def draw(profiles: pd.DataFrame, suite_ranking: pd.DataFrame) -> Chart:
    """Draw the share of the problems that each method solves within a ratio of the best's calls."""
    count = suite_ranking.problems.iloc[0]
    chart = Chart(f"Performance profiles on the {count} held-out problems", 10, 4.8)
    (axes,) = chart.panels(1)
    widest = 1.5 * max(profiles.ratio.max(), 2)
    for place, method in enumerate(suite_ranking.method):
        own = profiles[profiles.method == method]
        axes.step(
            [*own.ratio, widest],
            [*own.share, own.share.iloc[-1]],
            where="post",
            color=PALETTE[place % COLOURS],
            ls=DASHES[place // COLOURS % len(DASHES)],
            label=label(method),
        )
    logarithmic(axes, "x")
    axes.set(xlim=(1, widest), ylim=(-0.02, 1.02))
    axes.set(xlabel="calls, over those of the best method", ylabel="share of the problems solved")
    legend_beside(axes)
    chart.caption = (
        "Higher is better. At the left edge is the share on which a method is the cheapest, and at "
        "the right the share that it solves at all."
    )
    return chart
