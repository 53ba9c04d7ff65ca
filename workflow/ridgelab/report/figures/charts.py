"""What every figure is drawn with: one theme, written as PNG, SVG and PDF with its caption."""

import base64
import io
import logging
import math
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from ridgelab.wording import number
from ridgelab.workflow.atomic import SIGNATURE
from ridgelab.workflow.tables import Tables, of_first

PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE, GREEN, RED = PALETTE[:4]
GREY = "0.4"
COLOURS = 6
DASHES = ("-", "--", ":", "-.")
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


def stroke(place: int) -> dict[str, Any]:
    """Return the colour and the dashes that tell a line from many others, in print too."""
    turn = place // math.lcm(COLOURS, len(DASHES))  # after which the pairs would come round again
    return {"color": PALETTE[place % COLOURS], "ls": DASHES[(place + turn) % len(DASHES)]}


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


DPI = 130
LARGE = 250_000
"""A figure whose SVG has more bytes goes into the page as PNG."""

CJK_FONTS = [
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "WenQuanYi Zen Hei",
    "WenQuanYi Micro Hei",
    "PingFang SC",
    "Microsoft YaHei",
    "Arial Unicode MS",
]

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the SVG still holds the text


@cache
def theme() -> dict[Any, Any]:
    """Return Matplotlib's settings for every figure."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    cjk_fonts = [name for name in CJK_FONTS if name in installed]
    return {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=1.15),
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.titley": 1.0,  # spares a costly search for room above each panel
        "grid.color": "0.9",
        "legend.fontsize": 9,
        "font.family": ["DejaVu Sans", *cjk_fonts[:1], "sans-serif"],
        "font.sans-serif": ["DejaVu Sans"],
        "text.parse_math": False,  # a column may be called $x$
        "pdf.fonttype": 42,  # journals refuse the default, Type 3
        "svg.fonttype": "none",
        "svg.hashsalt": SIGNATURE,
    }


def render(draw: Callable[..., Chart], tables: Tables, name: str, pdf: bool) -> dict[str, Any]:
    """Return the bytes of a figure's files, and as an entry what a page shows of it."""
    with style.context(["default", theme()]):  # whatever a user's matplotlibrc says
        chart = draw(**of_first(tables))
        # Lay it out once, so that both files and the report agree on where each cell is.
        chart.set_dpi(DPI)
        FigureCanvasAgg(chart)
        chart.get_layout_engine().execute(chart)  # type: ignore[union-attr]
        chart.set_layout_engine(None)
        png = _saved(chart, format="png", dpi=DPI, metadata={"Software": SIGNATURE})
        svg = _saved(chart, format="svg", dpi=DPI, metadata={"Creator": SIGNATURE, "Date": None})
        files = {f"{name}.png": png, f"{name}.svg": svg}
        if pdf:
            undated = {"Creator": SIGNATURE, "CreationDate": None}
            files[f"{name}.pdf"] = _saved(chart, format="pdf", metadata=undated)
        maps = [{"box": axes.get_position().bounds, **cells} for axes, cells in chart.cells]

    kind, image = ("image/svg+xml", svg) if len(svg) < LARGE else ("image/png", png)
    for_page = {
        "name": name,
        "title": chart.title,
        "caption": chart.caption,
        "maps": maps,
        "kind": kind,
        "image": base64.b64encode(image).decode(),
    }
    return {**files, f"{name}.npz": for_page}


def _saved(chart: Chart, **options: Any) -> bytes:
    file = io.BytesIO()
    chart.savefig(file, **options)
    return file.getvalue()
