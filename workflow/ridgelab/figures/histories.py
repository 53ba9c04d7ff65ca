"""Runs epoch by epoch, for the fixed number of epochs."""

import numpy as np
import pandas as pd

from ridgelab.figures.chart import GREY, PALETTE, Chart, line, logarithmic, positive
from ridgelab.tables.costs import PAIR
from ridgelab.wording import number, pair


def _last(runs: pd.DataFrame, column: str) -> pd.Series:
    return runs.groupby(PAIR)[column].last()


def samples(histories: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    runs, chart = histories[histories.view == "samples"], Chart("The objective for sample pairs")
    whole, late = chart.panels(2)
    for (cell, run), colour in zip(runs.groupby(PAIR), PALETTE, strict=False):
        line(
            whole,
            run.epoch + 1,
            positive(run.objective),
            color=colour,
            label=f"(α, β) = {pair(*cell)}",
        )
        settled = run[run.epoch >= runs.epoch.max() // 100]
        line(late, settled.epoch, settled.objective, color=colour)
    late.axhline(objective.minimum.iloc[0], color=GREY, ls="--", label="closed form")
    late.legend()
    whole.set(xlabel="epoch + 1", ylabel="objective J(w)", title="The whole run")
    late.set(xlabel="epoch", ylabel="objective J(w)", title="After the first 1% of the epochs")
    logarithmic(whole, "xy")
    gaps = _last(runs, "gap")
    chart.caption = (
        f"The final gap to the minimum runs from {number(gaps.min(), 2)} at {pair(*gaps.idxmin())} "
        f"to {number(gaps.max(), 2)} at {pair(*gaps.idxmax())}."
    )
    return chart


def gradient_panels(histories: pd.DataFrame) -> Chart:
    chart = _panels(histories, "grad_norm", "Gradient norm by epoch", "‖∇J‖")
    chart.caption += " The thickness of a band is the envelope of its oscillation."
    return chart


def gap_panels(histories: pd.DataFrame) -> Chart:
    return _panels(histories, "gap", "Objective gap by epoch", "J(w) − J(w*)")


def _panels(histories: pd.DataFrame, column: str, title: str, quantity: str) -> Chart:
    runs = histories[histories.view == "panels"]
    count = runs.alpha.nunique()
    rows = 1 + (count > 3)
    chart = Chart(title, 11, 1 + 2.9 * rows)
    panels = chart.panels(-(-count // rows), rows)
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
    ends = _last(runs, column)
    chart.caption = (
        f"Of these cells, {pair(*ends.idxmin())} ends lowest, at {number(ends.min(), 2)}, and "
        f"{pair(*ends.idxmax())} highest, at {number(ends.max(), 2)}. Each panel has its own scale."
    )
    return chart


def two_pairs(histories: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    runs = histories[histories.view == "pair"].groupby(PAIR)
    chart = Chart(" beside ".join(pair(*cell) for cell in runs.groups), 10, 6.4)
    panels = chart.panels(runs.ngroups, 2, sharey="row").reshape(2, -1)
    lipschitz, spans = objective.lipschitz.iloc[0], []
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
