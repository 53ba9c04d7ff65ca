"""Draw a figure in the one theme: as PNG, SVG and PDF, and with its caption for a page."""

import base64
import io
import logging
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import seaborn as sns
from matplotlib import font_manager, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.rcsetup import cycler

from ridgelab.charts import PALETTE, Chart
from ridgelab.engine.atomic import SIGNATURE
from ridgelab.engine.tables import Tables
from ridgelab.ridge.targets import of_first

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
    """Return the bytes of a figure's files, and under "for_page" what the report shows of it."""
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
    return {**files, "for_page": for_page}


def _saved(chart: Chart, **options: Any) -> bytes:
    file = io.BytesIO()
    chart.savefig(file, **options)
    return file.getvalue()
