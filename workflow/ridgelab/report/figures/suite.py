"""The suite's figures: ratios with their intervals, profiles, and the curves on each problem."""

import math

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from ridgelab.config.suite import REFERENCE
from ridgelab.descent.suite.outcome import HELD_OUT
from ridgelab.report.figures.charts import GREY, Chart, logarithmic, stroke, tick_label
from ridgelab.report.suite_words import method_name, with_gaps
from ridgelab.wording import counted, distinct, short

MOST_PANELS = 80
COLUMNS = 5


def _shown(tolerances: pd.Series) -> list[float]:
    """Choose up to three τ, evenly spaced as far as the tightest."""
    every = sorted(set(tolerances), reverse=True)
    return sorted({every[math.ceil(third * len(every) / 3) - 1] for third in (1, 2, 3)})[::-1]


def _held_out(suite: pd.DataFrame) -> str:
    return counted(suite.problem[suite.half == HELD_OUT].nunique(), "held-out problem")


def _names(suite: pd.DataFrame, suite_ranking: pd.DataFrame) -> dict[str, str]:
    """Name the methods in their rank's order, and say of any that it applies only in part."""
    names = distinct(map(method_name, suite_ranking.method), most=44)
    most = suite.problem[suite.half == HELD_OUT].nunique()
    return {
        row.method: name if row.problems == most else f"{name} (on {row.problems} of {most})"
        for row, name in zip(suite_ranking.itertuples(), names, strict=True)
    }


def _legend(chart: Chart, names: dict[str, str]) -> None:
    lines = [Line2D([], [], **stroke(place)) for place in range(len(names))]
    chart.legend(lines, list(names.values()), loc="outside lower center", ncols=3, frameon=False)


def ratios(suite_pairs: pd.DataFrame, suite: pd.DataFrame, suite_ranking: pd.DataFrame) -> Chart:
    """Draw each method's calls over the reference's, with the interval, at some τ."""
    names = _names(suite, suite_ranking)
    title = f"Calls over those of {method_name(REFERENCE)}, on {_held_out(suite)}"
    chart = Chart(title, 10, 1.5 + 0.3 * len(names))
    tolerances = _shown(suite_pairs.tolerance)
    beside = suite_pairs[(suite_pairs.rival == REFERENCE) & suite_pairs.tolerance.isin(tolerances)]
    ends = beside[["ratio", "lower", "upper"]].to_numpy()
    ends = np.append(ends[(ends > 0) & np.isfinite(ends)], 1)
    limits = (ends.min() / 1.5, ends.max() * 1.5)
    panels = chart.panels(len(tolerances), sharey=True)
    for axes, tolerance in zip(panels, tolerances, strict=True):
        axes.axvline(1, color=GREY, lw=0.8)
        axes.plot(1, list(names).index(REFERENCE), "s", color=GREY)
        for row in beside[beside.tolerance == tolerance].dropna(subset="ratio").itertuples():
            place = list(names).index(row.method)
            colour = stroke(place)["color"]
            axes.plot(np.clip([row.lower, row.upper], *limits), [place, place], color=colour)
            filling = "white" if row.verdict == "tie" else colour
            axes.plot(row.ratio, place, "o", color=colour, mfc=filling, mew=1.2)
        axes.set(xlim=limits, xlabel="ratio of calls", title=f"τ = {tick_label(tolerance)}")
        logarithmic(axes, "x")
    panels[0].set_yticks(range(len(names)), list(names.values()))
    panels[0].set(ylim=(len(names) - 0.5, -0.5))
    chart.caption = (
        "Left is better. A point is a ratio of geometric means, and a line is its 95% interval. A "
        "hollow point is a tie, since its interval holds 1."
    )
    return chart


def performance_profiles(
    suite_profiles: pd.DataFrame, suite: pd.DataFrame, suite_ranking: pd.DataFrame
) -> Chart:
    """Draw the share of the problems that each method solves within a ratio of the best's calls."""
    chart = _profiles("performance", suite_profiles, suite, suite_ranking)
    for axes in chart.axes:
        axes.set(xlabel="calls, over those of the best method")
    chart.caption = (
        "Higher is better. At the left edge is the share on which a method is the cheapest, and at "
        "the right the share that it solves at all."
    )
    return chart


def data_profiles(
    suite_profiles: pd.DataFrame, suite: pd.DataFrame, suite_ranking: pd.DataFrame
) -> Chart:
    """Draw the share of the problems that each method solves within a number of calls."""
    chart = _profiles("data", suite_profiles, suite, suite_ranking)
    for axes in chart.axes:
        axes.set(xlabel="calls")
    chart.caption = "Higher is better. A method's curve does not depend on the other methods."
    return chart


def _profiles(
    kind: str, suite_profiles: pd.DataFrame, suite: pd.DataFrame, suite_ranking: pd.DataFrame
) -> Chart:
    names = _names(suite, suite_ranking)
    height = 3.8 + 0.2 * math.ceil(len(names) / 3)
    chart = Chart(f"{kind.capitalize()} profiles on {_held_out(suite)}", 11, height)
    tolerances = _shown(suite_profiles.tolerance)
    shown = suite_profiles[
        (suite_profiles.kind == kind) & suite_profiles.tolerance.isin(tolerances)
    ]
    widest = 1.5 * max(shown.budget.max(), 2)
    panels = chart.panels(len(tolerances), sharey=True)
    for axes, tolerance in zip(panels, tolerances, strict=True):
        for place, method in enumerate(names):
            own = shown[(shown.method == method) & (shown.tolerance == tolerance)]
            shares = [*own.share, own.share.iloc[-1]]
            axes.step([*own.budget, widest], shares, where="post", **stroke(place))
        axes.set(xlim=(1, widest), ylim=(-0.02, 1.02), title=f"τ = {tick_label(tolerance)}")
        logarithmic(axes, "x")
    panels[0].set(ylabel="share of the problems solved")
    _legend(chart, names)
    return chart


def traces(suite_traces: pd.DataFrame, suite: pd.DataFrame, suite_ranking: pd.DataFrame) -> Chart:
    """Draw J − J* against calls, with a panel for each problem."""
    names = _names(suite, suite_ranking)
    halves = suite.drop_duplicates("problem").set_index("problem").half
    problems = halves.index[:MOST_PANELS]
    columns = min(len(problems), COLUMNS)
    rows = math.ceil(len(problems) / columns)
    height = 1.2 + 1.9 * rows + 0.2 * math.ceil(len(names) / 3)
    chart = Chart("The lowest J so far, against calls", 11, height)
    tolerance = suite_ranking.tolerance.iloc[0]
    curves = dict(list(with_gaps(suite_traces, suite, tolerance).groupby(["problem", "method"])))
    panels = chart.panels(columns, rows)
    for axes, problem in zip(panels, problems, strict=False):
        for place, method in enumerate(names):
            if (own := curves.get((problem, method))) is not None:
                axes.step(own.calls.clip(lower=1), own.gap, where="post", lw=1.1, **stroke(place))
        axes.axhline(tolerance, color=GREY, lw=0.6)
        axes.set(ylim=(tolerance / 10, 2))
        weight = "bold" if halves[problem] == HELD_OUT else "normal"
        axes.set_title(short(problem), size=9, weight=weight)
        logarithmic(axes, "xy")
        axes.tick_params(labelsize=7, pad=0)
    for axes in panels[len(problems) :]:
        axes.set_axis_off()
    for axes in panels[::columns]:
        axes.set(ylabel="(J − J*) / (J₀ − J*)")
    for axes in panels[len(problems) - columns : len(problems)]:
        axes.set(xlabel="calls")
    _legend(chart, names)
    chart.caption = "A problem is solved at the grey line. Those named in bold are held out."
    if len(problems) < len(halves):
        chart.caption += f" These are the first {len(problems)}, and suite.html has them all."
    return chart
