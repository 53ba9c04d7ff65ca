"""What both pages share: one file that needs nothing else, with tables and Plotly's charts."""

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

from ridgelab.engine.atomic import SIGNATURE
from ridgelab.wording import label, number

MOST_ROWS = 2000
PLOTLY = "plotly/package_data/plotly.min.js"


@dataclass(frozen=True)
class Table:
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
) -> Table:
    """Show the columns of `headings` that hold anything. The `labelled` ones are our own codes."""
    shown = [column for column in headings if column in frame and frame[column].notna().any()]
    numeric = [frame[column].dtype.kind in "iuf" for column in shown]

    columns = [
        [_cell(value, is_code=column in labelled) for value in frame[column].head(most).tolist()]
        for column in shown
    ]
    return Table(
        name=name,
        headings=[headings[column] for column in shown],
        numeric=numeric,
        rows=[list(row) for row in zip(*columns, strict=True)],
        total=len(frame),
    )


def _cell(value: Any, is_code: bool) -> tuple[str, str]:
    if pd.isna(value):
        return "", ""
    if isinstance(value, str):
        return (label(value) if is_code else value), ""
    if isinstance(value, bool):
        return ("yes" if value else ""), ""
    text = f"{value:,}" if isinstance(value, int) else number(value)
    return text, repr(value)


def render(template: Path, about: dict[str, Any], **context: Any) -> str:
    """Fill a page's template. `about` describes the run, for the footer."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).with_name("html_assets")]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": number, "label": label, "data": _as_data}
    return templates.get_template(template.name).render(
        signature=SIGNATURE, plotly=_plotly(), about=about, **context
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
