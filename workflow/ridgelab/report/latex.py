"""The suite's tables for a paper. Each is one `tabular`, and needs the package booktabs."""

import math
from typing import Any

import pandas as pd

from ridgelab.config.suite import REFERENCE
from ridgelab.descent.suite.comparing import FAILURE
from ridgelab.descent.suite.outcome import HELD_OUT, NOT_APPLICABLE, TUNING
from ridgelab.wording import number, printable
from ridgelab.workflow.atomic import SIGNATURE
from ridgelab.workflow.tables import Tables

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # which would join the \\ before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)
Row = list[str]


def of_suite(tables: Tables) -> dict[str, str]:
    """Return the files of the table by problem and of the ranking."""
    ranking = tables["suite_ranking"]
    return {
        "suite.tex": _by_problem(tables["suite"], ranking),
        "suite_ranking.tex": _ranking(ranking),
    }


def _text(text: str) -> str:
    return printable(text).translate(ESCAPES)


def _figure(value: float) -> str:
    return "n/a" if math.isnan(value) else number(value, 3).replace("∞", r"$\infty$")


def _interval(row: Any) -> str:
    is_none = row.method == REFERENCE or math.isinf(row.upper)
    return "" if is_none else f"{_figure(row.lower)}--{_figure(row.upper)}"


def _record(row: Any) -> str:
    return "" if row.method == REFERENCE else f"{row.wins}/{row.losses}/{row.ties}"


def _tabular(note: str, alignment: str, *parts: list[Row]) -> str:
    """Set some parts, with a rule between them. The note is a comment, to write a caption from."""
    body = "\\midrule\n".join(
        "".join(f"{' & '.join(row)} \\\\\n" for row in part) for part in parts
    )
    return (
        f"% {SIGNATURE}. It needs \\usepackage{{booktabs}}.\n% {note}\n"
        f"\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{body}\\bottomrule\n\\end{{tabular}}\n"
    )


def _ranking(ranking: pd.DataFrame) -> str:
    headings = ["Method", "Settings", "Solved", "Calls", "Ratio", r"95\% interval", "W/L/T"]
    rows = [
        [
            _text(row.method),
            str(row.trials),
            f"{row.solved}/{row.problems}",
            _figure(row.calls),
            _figure(row.ratio),
            _interval(row),
            _record(row),
        ]
        for row in ranking.itertuples()
    ]
    note = (
        f"Held-out problems at tau = {ranking.tolerance.iloc[0]:g}. Calls are geometric means, in "
        f"which an unsolved problem counts as {FAILURE * ranking.max_calls.iloc[0]}. "
        f"Ratios, wins, losses and ties are against {REFERENCE}."
    )
    return _tabular(note, "lrrrrrr", [headings], rows)


def _by_problem(suite: pd.DataFrame, ranking: pd.DataFrame) -> str:
    methods = list(ranking.itertuples())
    stacked = (r"\\".join(map(_text, each.method.split())) for each in methods)
    headings = ["Problem", "$n$", *(rf"\shortstack[r]{{{name}}}" for name in stacked)]
    summary = [
        ["Ratio", "", *(_figure(each.ratio) for each in methods)],
        [r"95\% interval", "", *map(_interval, methods)],
        ["Wins/losses/ties", "", *map(_record, methods)],
    ]
    held_out, tuning = (
        _problems(suite[suite.half == half], ranking) for half in (HELD_OUT, TUNING)
    )
    title = [rf"\multicolumn{{{len(headings)}}}{{l}}{{\emph{{Tuning problems}}}}"]
    note = (
        f"Calls to tau = {ranking.tolerance.iloc[0]:g}, the fewest in bold. A dash is not solved "
        f"within {ranking.max_calls.iloc[0]} calls. "
        f"The held-out problems come first, and are summed up against {REFERENCE}."
    )
    alignment = "l" + "r" * (len(headings) - 1)
    return _tabular(note, alignment, [headings], held_out, summary, [title, *tuning])


def _problems(suite: pd.DataFrame, ranking: pd.DataFrame) -> list[Row]:
    rows = []
    for problem, runs in suite.groupby("problem", sort=False):
        fewest = runs.calls[runs.status == "converged"].min()
        in_order = runs.set_index("method").loc[ranking.method]
        cells = (_calls(run, fewest) for run in in_order.itertuples())
        rows.append([_text(problem), str(runs["size"].iloc[0]), *cells])
    return rows


def _calls(run: Any, fewest: float) -> str:
    if run.status != "converged":
        return "n/a" if run.status == NOT_APPLICABLE else "--"
    return rf"\textbf{{{run.calls:,}}}" if run.calls == fewest else f"{run.calls:,}"
