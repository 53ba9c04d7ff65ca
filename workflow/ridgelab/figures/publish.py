"""Draw a figure in the one theme, and save it as PNG and SVG with its caption."""

import json
import logging
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import matplotlib
import seaborn as sns
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.rcsetup import cycler

from ridgelab.figures.chart import PALETTE, Chart
from ridgelab.storage.atomic import SIGNATURE, replacing, write_text
from ridgelab.storage.publication import Publication
from ridgelab.storage.published import read_table

DPI = 130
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
        "svg.fonttype": "none",
        "svg.hashsalt": SIGNATURE,
    }


def publish(draw: Callable[..., Chart], job: Publication) -> None:
    frames = {name: read_table(path) for name, path in job.reads.items()}
    png, svg, words = job.outputs.values()
    with matplotlib.rc_context(theme()):
        chart = draw(**frames)
        # Lay it out once, so that both files and the report agree on where each cell is.
        chart.set_dpi(DPI)
        FigureCanvasAgg(chart)
        chart.get_layout_engine().execute(chart)  # type: ignore[union-attr]
        chart.set_layout_engine(None)
        with replacing(png) as scratch:
            chart.savefig(scratch, format="png", dpi=DPI, metadata={"Software": SIGNATURE})
        with replacing(svg) as scratch:
            chart.savefig(
                scratch, format="svg", dpi=DPI, metadata={"Creator": SIGNATURE, "Date": None}
            )
        maps = [{"box": axes.get_position().bounds, **cells} for axes, cells in chart.cells]
    described = {"creator": SIGNATURE, "title": chart.title, "caption": chart.caption, "maps": maps}
    write_text(words, json.dumps(described))
