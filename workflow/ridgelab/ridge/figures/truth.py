"""Figures that need the true weights."""

import pandas as pd

from ridgelab.charts import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Chart,
    defined,
    left_empty,
    line,
    logarithmic,
    mark,
)
from ridgelab.wording import number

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
