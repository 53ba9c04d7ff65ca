"""Figures on the choice of λ, and on what it does to the error of known weights."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ridgelab.regression.families.registry import family_named
from ridgelab.report.figures.charts import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    RED,
    Chart,
    defined,
    left_empty,
    legend_beside,
    line,
    logarithmic,
    mark,
    positive,
)
from ridgelab.wording import distinct, label, number

MOST_NAMED = 8
MOST_TRACED = 200

NAMED_COLOURS = [*PALETTE[:7], *PALETTE[8:]]
"""The palette without its grey, which is for the features that are not named."""

VALIDATIONS = {
    "loo": ("loo_mse", BLUE, "-"),
    "gcv": ("gcv", ORANGE, "--"),
    "kfold": ("kfold_mse", GREEN, "-."),
}
"""The curve, the colour and the dashes of each criterion that estimates the error."""


class ErrorCurves(NamedTuple):
    """A path and its criteria under the names of squared error, and what the error is called."""

    path: pd.DataFrame
    choices: pd.DataFrame
    short_name: str
    name: str


def _as_errors(path: pd.DataFrame, choices: pd.DataFrame) -> ErrorCurves:
    """Put another loss's deviances where the squared errors are."""
    if "deviance" not in path:
        return ErrorCurves(path, defined(choices), "MSE", "mean squared error")
    moved = {f"{kind}_mse": path[f"{kind}_deviance"] for kind in ("train", "test", "loo", "kfold")}
    renamed = defined(choices).rename(index={"test_deviance": "test_mse"})
    return ErrorCurves(path.assign(**moved), renamed, "deviance", "mean deviance")


def _near_best(path: pd.DataFrame, column: str, choices: pd.DataFrame) -> pd.DataFrame:
    """Return the stretch around the minimum, where the curve has not yet risen by half."""
    low = path["lambda"][path[column] <= 1.5 * path[column].min()]
    start = min(choices["lambda"].min(), low.max()) / 100
    return path[path["lambda"].between(start, low.max() * 1.3)]


def train_and_test(lambda_path: pd.DataFrame, lambda_choices: pd.DataFrame) -> Chart:
    """Draw the error of the training and the test rows: over the whole search, and close up."""
    chart = Chart("Training and test error against λ")
    lambda_path, choices, brief, error = _as_errors(lambda_path, lambda_choices)
    tested = "test_mse" in choices.index
    selected = choices[choices.selected].iloc[0]
    shown = choices[choices.selected | (choices.index == "test_mse")]
    near = _near_best(lambda_path, "test_mse" if tested else "train_mse", shown)
    wide, close = chart.panels(2)
    for axes, path in ((wide, lambda_path), (close, near)):
        line(axes, path["lambda"], path.train_mse, color=BLUE, ls="--", label=f"training {brief}")
        if tested:
            line(axes, path["lambda"], path.test_mse, color=ORANGE, label=f"test {brief}")
            mark(axes, choices.loc["test_mse"], "test minimum")
        if selected.name != "test_mse":
            text = f"selected: λ = {number(selected['lambda'])}"
            axes.axvline(selected["lambda"], color=GREY, ls=":", label=text)
        axes.set(xlabel="λ", ylabel=error)
        logarithmic(axes, "x")
    if lambda_path.train_mse.min() > 1e-6 * lambda_path.train_mse.max():
        logarithmic(wide, "y")
    wide.set_title("The whole search range")
    wide.legend().remove()
    close.set_title("Near the minimum")
    close.legend()
    chart.caption = "Every row was used for training, so there is no test error."
    if tested:
        best = choices.loc["test_mse"]
        chart.caption = (
            f"Test {brief} is least, {number(best.value, 6)}, at λ = {number(best['lambda'])}. "
            "That figure is optimistic, because the same rows chose the λ and scored it."
        )
    return chart


def trace(
    ridge_trace: pd.DataFrame, lambda_choices: pd.DataFrame, diagnosis: pd.DataFrame
) -> Chart:
    """Draw each coefficient against λ."""
    study = diagnosis.iloc[0]
    lam = study.selected_lambda
    weights = ridge_trace.pivot(index="lambda", columns="feature", values="weight")
    distances = np.abs(np.log(weights.index / max(lam, weights.index[0])))
    at_selected = weights.iloc[distances.argmin()]
    order = at_selected.abs().sort_values(ascending=False, kind="stable").index
    named = order[:MOST_NAMED]
    rest = order[MOST_NAMED:]

    chart = Chart("Ridge trace", width=9.5, height=5)
    (axes,) = chart.panels(1)
    if len(rest):
        stride = math.ceil(len(rest) / MOST_TRACED)
        axes.plot(weights[rest[::stride]], color="0.8", lw=0.6)
    handles = []
    for feature, colour in zip(named, NAMED_COLOURS, strict=False):
        handles += axes.plot(weights[feature], color=colour)
    handles.append(axes.axvline(lam, color=GREY, ls="--"))
    legend_beside(axes, handles, [*distinct(named), f"selected: λ = {number(lam)}"])
    unit = " per standard deviation" if study.standardized else ""
    axes.set(xlabel="λ", ylabel=f"coefficient{unit}")
    logarithmic(axes, "x")

    df = lambda_choices.df[lambda_choices.selected].iloc[0]
    flips = int((weights.iloc[0] * at_selected < 0).sum())
    kind = "least-squares" if family_named(study.family).is_quadratic else "least penalised"
    traced = " traced" if len(order) < study.p else ""
    chart.caption = (
        f"The selected λ leaves {number(df, 3)} effective degrees of freedom, and reverses the "
        f"sign of {flips} of the {len(order):,} {kind} coefficients{traced}. The largest at that "
        "λ are named."
    )
    return chart


def criteria(lambda_path: pd.DataFrame, lambda_choices: pd.DataFrame) -> Chart:
    """Draw the curves that the criteria judge by, and the λ that each chooses."""
    errors = _as_errors(lambda_path, lambda_choices[lambda_choices["lambda"] > 0])
    choices = errors.choices
    chart = Chart("The criteria for λ, side by side", width=11, height=7.4)
    panels = chart.subplot_mosaic(
        [["error", "corner"], ["choices", "choices"]], height_ratios=(5, 4)
    )
    _cross_validation(panels["error"], errors)
    _l_curve(panels["corner"], errors)
    _chosen(panels["choices"], choices)

    lambdas = choices["lambda"]
    least, most = choices.criterion[[lambdas.idxmin(), lambdas.idxmax()]]
    chart.caption = (
        f"The {len(choices)} criteria choose λ from {number(lambdas.min())} ({label(least)}) to "
        f"{number(lambdas.max())} ({label(most)})."
    )
    return chart


def _cross_validation(axes: Axes, errors: ErrorCurves) -> None:
    validated = errors.choices[errors.choices.criterion.isin(VALIDATIONS)]
    path = _near_best(errors.path, "loo_mse", validated[validated.criterion == "loo"])
    lambdas = path["lambda"]
    axes.fill_between(
        lambdas,
        path.kfold_mse - path.kfold_se,
        path.kfold_mse + path.kfold_se,
        color=GREEN,
        alpha=0.12,
        lw=0,
        label="K-fold ± one SE",
    )
    for name, choice in validated.iterrows():
        column, colour, dashes = VALIDATIONS[name]
        line(axes, lambdas, path[column], color=colour, ls=dashes, label=label(name))
        if lambdas.min() <= choice["lambda"] <= lambdas.max():
            axes.plot(choice["lambda"], choice.value, "o", color=colour, mec="white", ms=8)
    axes.set(xlabel="λ", ylabel=f"estimated {errors.name}", title="Cross-validation")
    logarithmic(axes, "x")


def _l_curve(axes: Axes, errors: ErrorCurves) -> None:
    norms = errors.path.weight_norm
    path = errors.path[norms >= norms.max() / 30]
    misfit = positive(np.sqrt(path.train_mse))
    line(axes, misfit, positive(path.weight_norm), color=BLUE)
    if "l_curve" in errors.choices.index:
        lam = errors.choices.loc["l_curve", "lambda"]
        x = np.interp(lam, path["lambda"], misfit)
        y = np.interp(lam, path["lambda"], path.weight_norm)
        axes.plot(x, y, "o", color=RED, mec="white", ms=8, label=f"corner: λ = {number(lam)}")
        axes.legend()
    axes.set(xlabel=f"root of the training {errors.name}", ylabel="‖w‖", title="L-curve")
    logarithmic(axes, "xy")


def _chosen(axes: Axes, choices: pd.DataFrame) -> None:
    for row, (_, choice) in enumerate(choices.iterrows()):
        lam = choice["lambda"]
        text = number(lam)
        if choice.at_edge:
            text += ", edge"
        if choice.selected:
            text += ", selected"
            axes.plot(lam, row, "D", color=RED)
        else:
            axes.plot(lam, row, "o", color=BLUE)
        axes.annotate(text, (lam, row), (7, 0), textcoords="offset points", va="center", size=8)
    axes.set_yticks(range(len(choices)), map(label, choices.criterion))
    axes.set(xlabel="chosen λ", ylim=(len(choices) - 0.4, -0.6), xmargin=0.15)
    logarithmic(axes, "x")


NO_TRUTH = "The true weights do not apply: the target is transformed, or has over 5,000 features."


def _zoomed(path: pd.DataFrame, *lambdas: float) -> pd.DataFrame:
    """Return λ up to 10, as published, or further or less far if the optima are elsewhere."""
    end = 10 if 0.1 <= max(lambdas) <= 8 else 3 * max(lambdas)
    return path[path["lambda"] <= end]


def weight_error(lambda_path: pd.DataFrame, lambda_choices: pd.DataFrame) -> Chart:
    """Draw the distance of the weights from the true ones, against λ."""
    chart = Chart("Error in the weights against λ")
    if lambda_path.error_norm.isna().all():
        return left_empty(chart, NO_TRUTH)
    best = defined(lambda_choices).loc["error_norm"]
    wide, near = chart.panels(2)
    for axes, path in ((wide, lambda_path), (near, _zoomed(lambda_path, best["lambda"]))):
        line(axes, path["lambda"], path.error_norm)
        mark(axes, best, "minimum")
        axes.set(xlabel="λ", ylabel="‖w − w_true‖")
    logarithmic(wide, "x")
    wide.set_title("The whole search range")
    near.set_title("Near the minimum")
    near.legend()
    chart.caption = (
        f"The error is least, {number(best.value)}, at λ = {number(best['lambda'])}. "
        f"Least squares has {number(lambda_path.error_norm.iloc[0])}."
    )
    return chart


def signal_and_null(lambda_path: pd.DataFrame, lambda_choices: pd.DataFrame) -> Chart:
    """Draw that distance apart for the true weights that are zero, and those that are not."""
    chart = Chart("Error in the signal and the null weights")
    choices = defined(lambda_choices)
    marks = {
        "signal_error_norm": ("signal minimum", BLUE, "o"),
        "null_error_norm": ("null local minimum", ORANGE, "s"),
        "crossing": ("crossing", GREEN, "D"),
    }
    found = choices.loc[[name for name in marks if name in choices.index]]
    inner = found["lambda"][~found.at_edge]
    wide, near = chart.panels(2)
    for axes, path in ((wide, lambda_path), (near, _zoomed(lambda_path, *inner, 0.1))):
        lambdas = path["lambda"]
        line(axes, lambdas, path.signal_error_norm, color=BLUE, label="signal weights")
        line(axes, lambdas, path.null_error_norm, color=ORANGE, ls="--", label="null weights")
        for name, choice in found.iterrows():
            if axes is wide or not choice.at_edge:
                mark(axes, choice, *marks[name])
        axes.set(xlabel="λ", ylabel="‖w − w_true‖ over those weights")
    logarithmic(wide, "x")
    wide.set_title("The whole search range")
    wide.legend()
    near.set_title("Near the minima")
    near.legend().remove()
    where = [
        f"the {marks[name][0]} is at λ = {number(lam)}" for name, lam in found["lambda"].items()
    ]
    chart.caption = f"Here {'; '.join(where)}. The null error tends to 0 as λ grows without bound."
    return chart


def bias_and_variance(lambda_path: pd.DataFrame, lambda_choices: pd.DataFrame) -> Chart:
    """Draw the expected squared error of the weights, and its two parts."""
    chart = Chart("Squared bias and variance of the weights", width=8, height=4.6)
    if lambda_path.error_norm.isna().all():
        return left_empty(chart, NO_TRUTH)
    (axes,) = chart.panels(1)
    total = lambda_path.squared_bias + lambda_path.variance
    best = lambda_path["lambda"][total.idxmin()]
    lambda_path = lambda_path[lambda_path["lambda"].between(best / 300, best * 300)]
    lambdas = lambda_path["lambda"]
    total = total[lambda_path.index]
    line(axes, lambdas, lambda_path.squared_bias, color=BLUE, ls="--", label="squared bias")
    line(axes, lambdas, lambda_path.variance, color=ORANGE, ls="-.", label="variance")
    line(axes, lambdas, total, color=GREY, lw=2, zorder=1, label="their sum, E‖w − w_true‖²")
    least = pd.Series({"lambda": best, "value": total.min(), "at_edge": False})
    mark(axes, least, "least expected error")
    axes.set(xlabel="λ", ylabel="expected squared error")
    logarithmic(axes, "x")
    axes.legend()
    chart.caption = (
        f"Averaged over the noise in y, the error is least near λ = {number(least['lambda'], 2)}. "
        f"For the noise actually drawn, it is least at "
        f"{number(defined(lambda_choices).loc['error_norm', 'lambda'])}."
    )
    return chart
