"""Runs epoch by epoch, for the fixed number of epochs."""

import math

import numpy as np
import pandas as pd

from ridgelab.charts import GREY, PALETTE, Chart, left_empty, line, logarithmic, positive
from ridgelab.descent.costs import PAIR
from ridgelab.wording import number, pair


def _ends(runs: pd.DataFrame, column: str, quantity: str) -> str:
    """Say where the runs end or, if some reach zero, how soon they do."""
    if runs[column].isna().all():
        return f"The {quantity} is not known."
    ends = runs.groupby(PAIR)[column].last()
    zero = runs[runs[column] == 0].groupby(PAIR).epoch.min()
    if len(zero):
        return (
            f"In {len(zero)} of these {len(ends)} cells the {quantity} falls below the smallest "
            f"float64 number, first in {pair(*zero.idxmin())}, by epoch {zero.min():,}."
        )
    return (
        f"The final {quantity} runs from {number(ends.min(), 2)} at {pair(*ends.idxmin())} to "
        f"{number(ends.max(), 2)} at {pair(*ends.idxmax())}."
    )


def samples(histories: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    """Draw J for a few cells: the whole run, and the stretch in which it settles."""
    runs = histories[histories.view == "samples"]
    chart = Chart("The objective for sample pairs")
    whole, late = chart.panels(2)
    # On an easy problem, J stops changing visibly long before a run ends.
    moving = runs.epoch[runs.gap > 1e-6 * runs.objective]
    last = max(moving.max(), 1) if len(moving) else runs.epoch.max()
    first = max(last // 100, 1)
    for (cell, run), colour in zip(runs.groupby(PAIR), PALETTE, strict=False):
        line(
            whole,
            run.epoch + 1,
            positive(run.objective),
            color=colour,
            label=f"(α, β) = {pair(*cell)}",
        )
        settled = run[run.epoch.between(first, last)]
        line(late, settled.epoch, settled.objective, color=colour)
    late.axhline(objective.minimum.iloc[0], color=GREY, ls="--", label="minimum")
    late.legend()
    whole.set(xlabel="epoch + 1", ylabel="objective J(w)", title="The whole run")
    late.set(xlabel="epoch", ylabel="objective J(w)", title=f"Epochs {first:,} to {last:,}")
    late.ticklabel_format(axis="y", useOffset=False)
    logarithmic(whole, "xy")
    chart.caption = _ends(runs, "gap", "gap to the minimum")
    return chart


def gradient_panels(histories: pd.DataFrame) -> Chart:
    """Draw ‖∇J‖ by epoch, with a panel for each α."""
    chart = _panels(histories, "grad_norm", "gradient norm", "‖∇J‖")
    chart.caption += " The thickness of a band is the envelope of its oscillation."
    return chart


def gap_panels(histories: pd.DataFrame) -> Chart:
    """Draw J − J(w*) by epoch, with a panel for each α."""
    if histories.gap.isna().all():
        return left_empty(Chart("Objective gap by epoch"), "The minimum is not known.")
    return _panels(histories, "gap", "objective gap", "J(w) − J(w*)")


def _panels(histories: pd.DataFrame, column: str, name: str, quantity: str) -> Chart:
    runs = histories[histories.view == "panels"]
    count = runs.alpha.nunique()
    rows = 2 if count > 3 else 1
    chart = Chart(f"{name.capitalize()} by epoch", 11, 1 + 2.9 * rows)
    panels = chart.panels(math.ceil(count / rows), rows)
    for axes, (alpha, row) in zip(panels, runs.groupby("alpha"), strict=False):
        for (beta, run), colour in zip(row.groupby("beta"), PALETTE, strict=False):
            style = {"color": colour, "lw": 1, "alpha": 0.8, "label": f"β = {beta:g}"}
            axes.plot(run.epoch, positive(run[column]), **style)
        axes.set(title=f"α = {alpha:g}", xlabel="epoch", ylabel=quantity)
        axes.locator_params(axis="x", nbins=4)
        logarithmic(axes, "y")
    for unused in panels[count:]:
        unused.set_visible(False)
    key = chart.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    for handle in key.get_lines():
        handle.set_linewidth(3)
    chart.caption = f"{_ends(runs, column, name)} Each panel has its own scale."
    return chart


def two_pairs(histories: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    """Draw ‖∇J‖ and the steps of two cells side by side."""
    runs = histories[histories.view == "pair"].groupby(PAIR)
    chart = Chart(" beside ".join(pair(*cell) for cell in runs.groups), 10, 6.4)
    panels = chart.panels(runs.ngroups, 2, sharey="row").reshape(2, -1)
    lipschitz = objective.lipschitz.iloc[0]
    spans = []
    for (top, bottom), (cell, run), colour in zip(panels.T, runs, PALETTE, strict=False):
        line(top, run.epoch, positive(run.grad_norm), color=colour, lw=1)
        top.set(title=f"(α, β) = {pair(*cell)}", xlabel="epoch", ylabel="‖∇J‖")
        steps = run.step * lipschitz
        bottom.plot(run.epoch, steps, ".", ms=3, color=colour)
        bottom.axhline(2, color=GREY, ls="--", label="2/L, the limit of a stable fixed step")
        bottom.set(xlabel="epoch", ylabel="step × L")
        if np.isfinite(steps).any():
            spans.append(
                f"{pair(*cell)} steps from {steps.min():.3g}/L to {number(steps.max(), 3)}/L."
            )
    for axes in panels.ravel():
        logarithmic(axes, "y")
    chart.legend(
        *panels[1, 0].get_legend_handles_labels(), loc="outside lower center", frameon=False
    )
    chart.caption = " ".join([*spans, "The dots are the extremes within each stretch of epochs."])
    return chart
