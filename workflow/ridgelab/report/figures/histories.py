"""Figures of single runs of descent, epoch by epoch."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from ridgelab.descent.tables import PAIR, is_least_squares
from ridgelab.report.figures.charts import (
    BLUE,
    GREY,
    ORANGE,
    PALETTE,
    Chart,
    left_empty,
    line,
    logarithmic,
    positive,
)
from ridgelab.wording import distinct, label, number, pair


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
    chart.caption = " ".join([*_on_the_samples(runs), _ends(runs, "gap", "gap to the minimum")])
    return chart


def _on_the_samples(runs: pd.DataFrame) -> Iterator[str]:
    """Test what the figure is drawn to show: that J falls, and further at a large α."""
    by_cell = runs.groupby(PAIR)
    rising = (
        (by_cell.objective.diff() > 1e-12 * runs.objective.abs()).groupby(by_cell.ngroup()).any()
    )
    if rising.any():
        yield f"J rises at times in {rising.sum()} of these runs."
    else:
        yield "J never rises from one drawn epoch to the next."
    ends = by_cell.gap.last().dropna()
    is_large = ends.index.get_level_values("alpha") >= 0.5
    if 0 < is_large.sum() < len(ends) and (ends > 0).all():
        ahead = (ends[is_large] < ends[~is_large].min()).sum()
        yield (
            f"Of the pairs with α ≥ 0.5, {ahead} of {is_large.sum()} end nearer the minimum than "
            "every pair with a smaller α."
        )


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


MOST_BARS = 50


def one_run(
    demonstration: pd.DataFrame, demonstration_weights: pd.DataFrame, objective: pd.DataFrame
) -> Chart:
    """Draw the run's objective, its distance from the minimiser, and its last coefficients."""
    last = demonstration.iloc[-1]
    minimum = objective.minimum.iloc[0]
    exact = "closed form" if is_least_squares(objective) else "Newton fit"
    name = pair(last.alpha, last.beta)
    chart = Chart(f"Descent at (α, β) = {name} beside the {exact}", 10, 7)
    panels = chart.subplot_mosaic([["objective", "distance"], ["weights", "weights"]])

    axes = panels["objective"]
    line(axes, demonstration.epoch + 1, positive(demonstration.objective), label="descent")
    if minimum > 0:
        axes.axhline(minimum, color=GREY, ls="--", label=f"{exact}: {minimum:.9g}")
        axes.legend()
    axes.set(xlabel="epoch + 1", ylabel="objective J(w)")
    logarithmic(axes, "xy")

    axes = panels["distance"]
    line(axes, demonstration.epoch, positive(demonstration.distance))
    axes.set(xlabel="epoch", ylabel="‖w − w*‖")
    logarithmic(axes, "y")

    _bars(panels["weights"], demonstration_weights, exact)
    if np.isnan(minimum):
        chart.caption = (
            f"After {last.epoch:,.0f} epochs, J is {last.objective:.9g}. The minimum is not known."
        )
        return chart
    chart.caption = (
        f"After {last.epoch:,.0f} epochs, J is {last.objective:.9g} against the {exact}'s "
        f"{minimum:.9g}, and ‖w − w*‖ is {number(last.distance, 2)}."
    )
    return chart


def _bars(axes: Axes, every: pd.DataFrame, exact: str) -> None:
    """Draw the largest coefficients of descent, of the `exact` fit and of the truth."""
    weights = every.dropna(axis=1)
    ranked = weights.get("closed_form", every.descent)
    weights = weights.loc[ranked.abs().nlargest(MOST_BARS).index.sort_values()]
    bars = weights.drop(columns="feature").reset_index(drop=True)
    bars.columns = [exact if column == "closed_form" else label(column) for column in bars]
    places = np.arange(len(bars))
    width = 0.8 / bars.shape[1]
    for index, (kind, colour) in enumerate(zip(bars, sns.color_palette(), strict=False)):
        centres = places - 0.4 + (index + 0.5) * width
        axes.bar(centres, bars[kind], width, color=colour, lw=0, label=kind)
    axes.set_xticks(places, distinct(weights.feature, 16), rotation=90, size=8)
    which = f", the {MOST_BARS} largest" if len(every) > MOST_BARS else ""
    axes.set(xlabel=f"feature{which}", ylabel="coefficient", xlim=(-0.6, len(bars) - 0.4))
    axes.grid(False, axis="x")
    axes.legend(ncols=3)


MARKERS = {"converged": "o", "step underflow": "X", "max epochs": "^", "stalled": "s"}


def arithmetics(roundoff: pd.DataFrame, objective: pd.DataFrame) -> Chart:
    """Draw how each cell of the comparison ends, in both arithmetics."""
    alphas = ", ".join(f"{alpha:g}" for alpha in np.unique(roundoff.alpha)[:6])
    chart = Chart(f"Round-off: float64 beside exact arithmetic at α = {alphas}", 10.5, 4.4)
    left, right = chart.panels(2)
    runs = roundoff.assign(
        status=roundoff.status.map(label), grad_norm=positive(roundoff.grad_norm)
    )
    for axes, column in ((left, "epochs"), (right, "grad_norm")):
        sns.scatterplot(
            runs,
            x="beta",
            y=column,
            hue="arithmetic",
            palette={"exact": BLUE, "float64": ORANGE},
            size="arithmetic",
            sizes={"exact": 150, "float64": 60},
            style="status",
            markers=MARKERS,
            legend=axes is right,
            ax=axes,
        )
    if tolerance := objective.tolerance.iloc[0]:
        right.axhline(tolerance, color=GREY, ls="--", label="tolerance", zorder=0)
    left.set(xlabel="β", ylabel="epochs until the run ended", ylim=(0, None))
    right.set(xlabel="β", ylabel="‖∇J‖ when the run ended")
    logarithmic(right, "y")
    right.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    failed = roundoff[roundoff.status == "step_underflow"]
    count = failed.arithmetic.value_counts()
    chart.caption = (
        f"The step underflows in {count.get('float64', 0)} of {len(roundoff) // 2} cells in "
        f"float64, and in {count.get('exact', 0)} in exact arithmetic."
    )
    if len(failed):
        chart.caption += (
            f" Those runs end with ‖∇J‖ from {number(failed.grad_norm.min(), 2)} to "
            f"{number(failed.grad_norm.max(), 2)}, against a tolerance of {number(tolerance, 2)}."
        )
    return chart


def stopping_early(
    early_stopping: pd.DataFrame,
    lambda_path: pd.DataFrame,
    lambda_choices: pd.DataFrame,
    features: pd.DataFrame,
) -> Chart:
    """Draw the error against the epochs at λ = 0, and against λ."""
    chart = Chart("Stopping early, beside a penalty", 10, 4.4)
    by_epoch, by_lambda = chart.panels(2, sharey=True)
    if early_stopping.error.isna().all():
        chart.caption = "This needs squared error, and a true solution that is not zero."
        return chart
    size = np.linalg.norm(features.true_weight)
    path = lambda_path.assign(error=lambda_path.error_norm / size)
    path = path[path.error < 3]
    line(by_epoch, early_stopping.epoch + 1, positive(early_stopping.error), color=BLUE)
    line(by_lambda, path["lambda"], positive(path.error), color=ORANGE)
    by_epoch.set(title="Descent with no penalty", xlabel="epoch + 1")
    by_epoch.set(ylabel="‖w − w_true‖ / ‖w_true‖")
    by_lambda.set(title="Ridge", xlabel="λ", ylabel="")
    for axes in (by_epoch, by_lambda):
        logarithmic(axes, "xy")
    by_lambda.invert_xaxis()

    best = early_stopping.loc[early_stopping.error.idxmin()]
    last = early_stopping.iloc[-1]
    choices = lambda_choices.set_index("criterion")
    chart.caption = (
        f"Descent is nearest to the truth at epoch {best.epoch:,}, {_percent(best.error)} from it, "
        f"and ends at {_percent(last.error)} after {last.epoch:,}. The best λ is "
        f"{_percent(choices.value['error_norm'] / size)} from it."
    )
    style = {"color": GREY, "ls": "--", "label": "the discrepancy principle"}
    if early_stopping.within_noise.any():
        stop = early_stopping[early_stopping.within_noise].iloc[0]
        by_epoch.axvline(stop.epoch + 1, **style)
        by_epoch.legend()
        chart.caption += (
            f" The discrepancy principle stops at epoch {stop.epoch:,}, at {_percent(stop.error)}."
        )
    if pd.notna(lam := choices["lambda"].get("discrepancy")):
        by_lambda.axvline(lam, **style)
    return chart


def _percent(share: float) -> str:
    return f"{number(100 * share, 2)}%"
