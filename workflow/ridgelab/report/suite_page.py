"""The suite's page: the ranking with its intervals, and from there down to each run."""

from pathlib import Path
from typing import Any

import pandas as pd

from ridgelab.config.suite import REFERENCE
from ridgelab.descent.suite.comparing import FAILURE
from ridgelab.descent.suite.outcome import Rules
from ridgelab.report import html
from ridgelab.report.model_charts import plain
from ridgelab.report.suite_words import method_name, of_suite, suite_warnings, with_gaps
from ridgelab.wording import label, number
from ridgelab.workflow.tables import Tables

TEMPLATE = Path(__file__).with_name("suite_page_assets") / "suite.html"

COMPARISON = {
    "ratio": "ratio",
    "lower": "lower",
    "upper": "upper",
    "verdict": "verdict",
    "wins": "wins",
    "losses": "losses",
    "ties": "ties",
}
RANKING = {
    "method": "method",
    "problems": "problems",
    "solved": "solved",
    "calls": "calls",
    **COMPARISON,
    "trials": "trials",
    "setting": "setting",
}
PAIRS = {"method": "method", "rival": "against", "tolerance": "τ", "problems": "problems"}
TUNING = {
    "method": "method",
    "setting": "setting",
    "solved": "solved",
    "tuning_calls": "geometric mean of calls",
    "chosen": "chosen",
}


def render(
    about: dict[str, Any], rules: Rules, tables: Tables, figures: list[dict[str, Any]]
) -> str:
    """Write the page. Each of the `figures` is what `charts.render` keeps for a page."""
    suite = tables["suite"]
    ranking = tables["suite_ranking"]
    pairs = tables["suite_pairs"].sort_values("tolerance", kind="stable")
    return html.render(
        TEMPLATE,
        about,
        rules=rules,
        failure=FAILURE * rules.max_calls,
        reference=method_name(REFERENCE),
        answers=list(of_suite(ranking)),
        cautions=list(suite_warnings(suite)),
        figures=[figure | {"number": place + 1} for place, figure in enumerate(figures)],
        ranking=html.tabulated("suite_ranking", _in_words(ranking), RANKING),
        by_problem=_by_problem(suite, ranking),
        pairs=html.tabulated("suite_pairs", _in_words(pairs), PAIRS | COMPARISON),
        tuning=html.tabulated("suite_tuning", _in_words(tables["suite_tuning"]), TUNING),
        problems=_problems(suite, ranking, tables["suite_traces"], rules.tolerance),
    )


def _in_words(table: pd.DataFrame) -> pd.DataFrame:
    columns = table.columns.intersection(["method", "rival"])
    return table.assign(**{column: table[column].map(method_name) for column in columns})


def _by_problem(suite: pd.DataFrame, ranking: pd.DataFrame) -> html.PageTable:
    """Show the calls of each run that solved its problem. The columns go by their places."""
    table = suite.drop_duplicates("problem")[["problem", "half", "size"]].reset_index(drop=True)
    headings = {"problem": "problem", "half": "half", "size": "variables"}
    for place, method in enumerate(ranking.method):
        own = suite[suite.method == method].reset_index(drop=True)
        table[str(place)] = own.calls.where(own.status == "converged").astype("Int64")
        headings[str(place)] = method_name(method)
    return html.tabulated("suite", table, headings, keeps_empty=True)


def _problems(
    suite: pd.DataFrame, ranking: pd.DataFrame, traces: pd.DataFrame, tolerance: float
) -> list[dict[str, Any]]:
    """Return what the page shows of each problem: its runs in their rank's order, with curves."""
    curves = dict(list(with_gaps(traces, suite, tolerance).groupby(["problem", "method"])))
    problems = []
    for problem, rows in suite.groupby("problem", sort=False):
        in_order = rows.set_index("method").loc[ranking.method].reset_index()
        first = rows.iloc[0]
        problems.append(
            {
                "name": problem,
                "about": (
                    f"It is in the {first.half} half, and has {first['size']:,} variables, "
                    f"J₀ = {number(first.first_objective, 7)} and "
                    f"J* = {number(first.best_objective, 7)}."
                ),
                "runs": [
                    _run(run, curves.get((problem, run.method))) for run in in_order.itertuples()
                ],
            }
        )
    return problems


def _run(run: Any, curve: pd.DataFrame | None) -> dict[str, Any]:
    return {
        "name": plain(method_name(run.method)),
        "cells": [
            method_name(run.method),
            "solved" if run.status == "converged" else label(run.status).replace("epochs", "calls"),
            f"{run.calls:,}",
            number(run.objective, 7),
            *("" if pd.isna(text) else text for text in (run.result, run.reason)),
        ],
        "x": [] if curve is None else curve.calls.clip(lower=1),
        "y": [] if curve is None else html.rounded(curve.gap, 3),
    }
