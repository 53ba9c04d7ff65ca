"""A figure that carries its own words, and the marks that several figures share."""

from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ridgelab.wording import number

PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE, GREEN, RED, PURPLE = PALETTE[:5]
GREY = "0.4"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Chart(Figure):
    """A figure with its words.

    `caption` is computed from the run. `cells` tells the report what its heat maps hold.
    """

    def __init__(self, title: str, width: float = 10, height: float = 4.2) -> None:
        super().__init__(figsize=(width, height), layout="constrained")
        self.title = title
        self.caption = ""
        self.cells: list[tuple[Axes, dict[str, Any]]] = []
        self.suptitle(title, fontweight="bold")

    def panels(self, columns: int, rows: int = 1, **options: Any) -> Any:
        """Add a grid of axes, and return them row by row."""
        return self.subplots(rows, columns, squeeze=False, **options).ravel()


def line(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    """Join some points in the order given."""
    sns.lineplot(x=np.asarray(x), y=np.asarray(y), estimator=None, sort=False, ax=axes, **style)


def legend_beside(axes: Axes, *entries: Any) -> None:
    """Put the legend to the right of a panel. `entries` are its handles and labels, if given."""
    axes.legend(*entries, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def positive(values: pd.Series) -> pd.Series:
    """Blank what a logarithmic axis cannot show."""
    return values.where(values.between(1e-250, 1e150))


def logarithmic(axes: Axes, which: str) -> None:
    """Use log scales with plain-text ticks, since no label is ever parsed as mathematics."""
    for name in which:
        axis = getattr(axes, f"{name}axis")
        least = axis.get_minpos()
        most = max(axis.get_data_interval())
        if not least <= most < np.inf:  # nothing positive to show
            continue
        axes.set(**{f"{name}scale": "log"})
        axes.autoscale_view()
        if min(axis.get_view_interval()) <= 0:
            axes.set(**{f"{name}lim": (least / 2, most * 2)})
        low, high = np.log10(sorted(axis.get_view_interval()))
        if high - low < 2:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set_major_formatter(FuncFormatter(tick_label))
        axis.set_minor_formatter(NullFormatter())
        axis.minorticks_off()


def tick_label(value: float, _: Any = None) -> str:
    """Write a tick in plain text, with a power of ten if it is very large or small."""
    if value == 0 or 1e-3 <= abs(value) < 1e5:
        return f"{value:,.6g}"
    mantissa, exponent = f"{value:.3e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{float(mantissa):g}×"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPT)}"


def mark(axes: Axes, choice: pd.Series, name: str, color: Any = RED, marker: str = "o") -> None:
    """Mark a criterion's λ on the curve that it was chosen from."""
    edge = ", edge of the search" if choice.at_edge else ""
    text = f"{name}: λ = {number(choice['lambda'])}{edge}"
    axes.plot(choice["lambda"], choice.value, marker, color=color, mec="white", ms=8, label=text)


def defined(lambda_choices: pd.DataFrame) -> pd.DataFrame:
    """Return the criteria that have a λ, by name."""
    return lambda_choices.dropna(subset="lambda").set_index("criterion", drop=False)


def say_empty(axes: Axes, text: str) -> None:
    """Say in a panel why it has nothing to show."""
    axes.text(0.5, 0.5, text, transform=axes.transAxes, ha="center", color=GREY)


def left_empty(chart: Chart, why: str) -> Chart:
    """Shrink a whole figure to the reason why it has nothing to show."""
    chart.set_size_inches(chart.get_figwidth(), 1.2)
    chart.caption = why
    (axes,) = chart.panels(1)
    axes.set_axis_off()
    say_empty(axes, why)
    return chart
