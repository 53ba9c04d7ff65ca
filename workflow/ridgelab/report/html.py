"""What the pages share: one file that needs nothing else, with tables and Plotly's charts."""

import base64
import gzip
import json
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
from markupsafe import Markup

from ridgelab.numerics.rows import Array
from ridgelab.wording import label, number
from ridgelab.workflow.atomic import SIGNATURE

MOST_ROWS = 2000

MOST_DIGITS = 10
"""A column of numbers that would need so many is written with exponents."""

PLOTLY = "plotly/package_data/plotly.min.js"


@dataclass(frozen=True)
class PageTable:
    """A table as a page shows it.

    A cell is its text and, if it is a number, its exact value. `total` also counts rows not shown.
    """

    name: str
    headings: list[str]
    numeric: list[bool]
    rows: list[list[tuple[str, str]]]
    total: int


def tabulated(
    name: str,
    frame: pd.DataFrame,
    headings: Mapping[str, str],
    labelled: Collection[str] = (),
    most: int = MOST_ROWS,
    keeps_empty: bool = False,
) -> PageTable:
    """Show the columns of `headings` that hold anything. The `labelled` ones are our own codes."""
    present = (column for column in headings if column in frame)
    shown = [column for column in present if keeps_empty or frame[column].notna().any()]
    numeric = [frame[column].dtype.kind in "iuf" for column in shown]

    columns = []
    for column in shown:
        values = frame[column].head(most)
        spec = _format_of(values.to_numpy(float)) if values.dtype.kind == "f" else ","
        columns.append([_cell(value, spec, column in labelled) for value in values.tolist()])
    return PageTable(
        name=name,
        headings=[headings[column] for column in shown],
        numeric=numeric,
        rows=[list(row) for row in zip(*columns, strict=True)],
        total=len(frame),
    )


def _format_of(values: Array) -> str:
    """Return one format for a column, with four digits of the largest and two of most others."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes):
        return ",.0f"
    small, large = np.floor(np.log10([np.quantile(sizes, 0.1, method="lower"), sizes.max()]))
    needed = int(max(3 - large, 1 - small, 0))
    is_exact = (np.allclose(sizes.round(own), sizes, 1e-12, 0) for own in range(needed))
    decimals = next((own for own, exact in enumerate(is_exact) if exact), needed)
    return f"z,.{decimals}f" if decimals + max(large, 0) < MOST_DIGITS else ".3e"


def _cell(value: Any, spec: str, is_code: bool) -> tuple[str, str]:
    if pd.isna(value):
        return "", ""
    if isinstance(value, str):
        return (label(value) if is_code else value), ""
    if isinstance(value, bool):
        return ("yes" if value else ""), ""
    text = format(value, spec) if math.isfinite(value) else number(value)
    return text, repr(value)


def render(template: Path, about: dict[str, Any], has_charts: bool = True, **context: Any) -> str:
    """Fill a page's template. `about` describes the run, and Plotly goes in if it `has_charts`."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).with_name("html_assets")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "label": label, "data": _as_data}
    return templates.get_template(template.name).render(
        signature=SIGNATURE, plotly=_plotly() if has_charts else None, about=about, **context
    )


@cache
def _plotly() -> dict[str, str]:
    """Pack the library, so that a page is small enough to send. The browser unpacks it."""
    installed = metadata.distribution("plotly")
    script = Path(str(installed.locate_file(PLOTLY))).read_bytes()
    packed = gzip.compress(script, compresslevel=2, mtime=0)
    return {"version": installed.version, "packed": Markup(base64.b64encode(packed).decode())}


def _as_data(value: Any) -> Markup:
    """Return JSON that is safe inside a script element, with null for what is not finite."""

    def plain(item: Any) -> Any:
        if isinstance(item, np.ndarray | np.generic | pd.Series | pd.Index):
            return plain(item.tolist())
        if isinstance(item, dict):
            return {key: plain(each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return list(map(plain, item))
        return None if isinstance(item, float) and not math.isfinite(item) else item

    text = json.dumps(plain(value), ensure_ascii=False, separators=(",", ":"))
    return Markup(text.replace("<", "\\u003c"))


def rounded(values: Any, digits: int = 6) -> list[float]:
    """Keep a few digits. Six are more than a chart can show, and a third of the bytes."""
    return [float(f"{value:.{digits}g}") for value in np.asarray(values, float).tolist()]
