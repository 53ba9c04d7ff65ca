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
CJK_FONTS = ["Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Zen Hei"]
CJK_FONTS += ["WenQuanYi Micro Hei", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS"]

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the SVG still holds the text


@cache
def theme() -> dict[Any, Any]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return {
        **sns.axes_style("whitegrid"),
        **sns.plotting_context("paper", font_scale=1.15),
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.titley": 1.0,  # spares a costly search for room above each panel
        "grid.color": "0.9",
        "legend.fontsize": 9,
        "font.family": ["DejaVu Sans", *[f for f in CJK_FONTS if f in installed][:1], "sans-serif"],
        "font.sans-serif": ["DejaVu Sans"],
        "text.parse_math": False,  # a column may be called $x$
        "pdf.fonttype": 42,  # journals refuse the default, Type 3
        "svg.fonttype": "none",
        "svg.hashsalt": SIGNATURE,
    }


def render(draw: Callable[..., Chart], tables: Tables, name: str, pdf: bool) -> dict[str, Any]:
    png, svg, pages = io.BytesIO(), io.BytesIO(), io.BytesIO()
    with style.context(["default", theme()]):  # whatever a user's matplotlibrc says
        chart = draw(**of_first(tables))
        # Lay it out once, so that both files and the report agree on where each cell is.
        chart.set_dpi(DPI)
        FigureCanvasAgg(chart)
        chart.get_layout_engine().execute(chart)  # type: ignore[union-attr]
        chart.set_layout_engine(None)
        chart.savefig(png, format="png", dpi=DPI, metadata={"Software": SIGNATURE})
        chart.savefig(svg, format="svg", dpi=DPI, metadata={"Creator": SIGNATURE, "Date": None})
        if pdf:
            chart.savefig(
                pages, format="pdf", metadata={"Creator": SIGNATURE, "CreationDate": None}
            )
        maps = [{"box": axes.get_position().bounds, **cells} for axes, cells in chart.cells]
    shown = {"name": name, "title": chart.title, "caption": chart.caption, "maps": maps}
    kind, image = ("svg+xml", svg) if svg.tell() < LARGE else ("png", png)
    shown |= {"kind": f"image/{kind}", "image": base64.b64encode(image.getvalue()).decode()}
    files = {"png": png, "svg": svg, "pdf": pages}
    return {f"{name}.{kind}": file.getvalue() for kind, file in files.items()} | {"for_page": shown}
