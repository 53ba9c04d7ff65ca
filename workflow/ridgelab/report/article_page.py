"""The article's page: its figures in its order, with each published value beside ours."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ridgelab.report import html
from ridgelab.report.answers import description, of_reproduction
from ridgelab.wording import number
from ridgelab.workflow.tables import Tables

TEMPLATE = Path(__file__).with_name("article_page_assets") / "article.html"


class Section(NamedTuple):
    """A part of the article, and the numbers of its figures."""

    title: str
    figures: range


SECTIONS = {
    "demonstration": Section("One run of descent", range(1, 2)),
    "penalty": Section("Choosing λ", range(2, 7)),
    "epochs": Section("α and β, after a fixed number of epochs", range(7, 13)),
    "tolerance": Section("α and β, to a fixed tolerance", range(13, 15)),
    "roundoff": Section("Round-off", range(15, 16)),
}


def render(
    about: dict[str, Any], source: str, tables: Tables, figures: list[dict[str, Any]]
) -> str:
    """Write the page. Each of the `figures` is what `charts.render` keeps for a page."""
    values = tables["reproduction"]
    numbered = [figure | {"number": int(figure["name"][:2])} for figure in figures]
    sections = [
        {
            "id": name,
            "title": section.title,
            "figures": [each for each in numbered if each["number"] in section.figures],
            "rows": published(values, section.figures),
        }
        for name, section in SECTIONS.items()
    ]
    return html.render(
        TEMPLATE,
        about,
        has_charts=False,
        source=source,
        description=description(tables),
        verdict=of_reproduction(values),
        sections=[each for each in sections if each["figures"] or each["rows"]],
    )


def published(values: pd.DataFrame, figures: Collection[int]) -> list[dict[str, str]]:
    """Return the rows of the table `reproduction` that some figures show, as a page writes them."""
    return list(map(_row, values[values.figure.isin(figures)].itertuples()))


def _row(value: Any) -> dict[str, str]:
    agrees = "not_applicable" if pd.isna(value.agrees) else "agrees" if value.agrees else "differs"
    return {
        "quantity": value.quantity,
        "published": f"{value.published:,.10g}",
        "measured": "" if pd.isna(value.measured) else _in_full(value.measured),
        "verdict": agrees,
        "explanation": value.explanation,
    }


def _in_full(value: float) -> str:
    """Write at least the digits that the article does."""
    return f"{value:,.2f}".removesuffix(".00") if 1000 <= value < 1e9 else number(value, 5)
