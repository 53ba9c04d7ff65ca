"""Choosing λ."""

import numpy as np
import pandas as pd

from ridgelab.charts import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALETTE,
    RED,
    Chart,
    defined,
    line,
    logarithmic,
    mark,
    positive,
)
from ridgelab.wording import distinct, label, number

MOST_NAMED, MOST_TRACED = 8, 200


def _as_errors(
    path: pd.DataFrame, choices: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, str, str]:
    """Put another loss's deviances where the squared errors are. Return their names too."""
    if "deviance" not in path:
        return path, defined(choices), "MSE", "mean squared error"
    moved = {f"{kind}_mse": path[f"{kind}_deviance"] for kind in ("train", "test", "loo", "kfold")}
    renamed = defined(choices).rename(index={"test_deviance": "test_mse"})
    return path.assign(**moved), renamed, "deviance", "mean deviance"


def _near_best(path: pd.DataFrame, column: str, choices: pd.DataFrame) -> pd.DataFrame:
    """Return the stretch around the minimum, where the curve has not yet risen by half."""
    low = path["lambda"][path[column] <= 1.5 * path[column].min()]
    start = min(choices["lambda"].min(), low.max()) / 100
    return path[path["lambda"].between(start, low.max() * 1.3)]


def train_and_test(lambda_path: pd.DataFrame, lambda_choices: pd.DataFrame) -> Chart:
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
    chart, lam = Chart("Ridge trace", 9.5, 5), diagnosis.selected_lambda.iloc[0]
    (axes,) = chart.panels(1)
    weights = ridge_trace.pivot(index="lambda", columns="feature", values="weight")
    at_selected = weights.iloc[np.abs(np.log(weights.index / max(lam, weights.index[0]))).argmin()]
    order = at_selected.abs().sort_values(ascending=False, kind="stable").index
    if len(rest := order[MOST_NAMED:]):
        axes.plot(weights[rest[:: -(-len(rest) // MOST_TRACED)]], color="0.8", lw=0.6)
    colours = [colour for index, colour in enumerate(PALETTE) if index != 7]  # the eighth is grey
    handles = [
        axes.plot(weights[n], color=c)[0] for n, c in zip(order[:MOST_NAMED], colours, strict=False)
    ]
    handles.append(axes.axvline(lam, color=GREY, ls="--"))
    names = [*distinct(order[:MOST_NAMED]), f"selected: λ = {number(lam)}"]
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    unit = " per standard deviation" if diagnosis.standardized.iloc[0] else ""
    axes.set(xlabel="λ", ylabel=f"coefficient{unit}")
    logarithmic(axes, "x")
    flips = int((weights.iloc[0] * at_selected < 0).sum())
    kind = "least-squares" if diagnosis.family.iloc[0] == "gaussian" else "least penalised"
    traced = " traced" if len(order) < diagnosis.p.iloc[0] else ""
    chart.caption = (
        f"The selected λ leaves {number(lambda_choices.df[lambda_choices.selected].iloc[0], 3)} "
        f"effective degrees of freedom, and reverses the sign of {flips} of the "
        f"{len(order):,} {kind} coefficients{traced}. The largest at that λ are named."
    )
    return chart


def criteria(lambda_path: pd.DataFrame, lambda_choices: pd.DataFrame) -> Chart:
    chart = Chart("The criteria for λ, side by side", 11, 7.4)
    lambda_path, choices, _, error = _as_errors(
        lambda_path, lambda_choices[lambda_choices["lambda"] > 0]
    )
    panels = chart.subplot_mosaic(
        [["error", "corner"], ["choices", "choices"]], height_ratios=(5, 4)
    )

    axes = panels["error"]
    curves = {
        "loo": ("loo_mse", BLUE, "-"),
        "gcv": ("gcv", ORANGE, "--"),
        "kfold": ("kfold_mse", GREEN, "-."),
    }
    validated = choices[choices.criterion.isin(curves)]
    path = _near_best(lambda_path, "loo_mse", validated[validated.criterion == "loo"])
    band = path.kfold_mse - path.kfold_se, path.kfold_mse + path.kfold_se
    axes.fill_between(path["lambda"], *band, color=GREEN, alpha=0.12, lw=0, label="K-fold ± one SE")
    for name, choice in validated.iterrows():
        column, colour, dashes = curves[name]
        line(axes, path["lambda"], path[column], color=colour, ls=dashes, label=label(name))
        if path["lambda"].min() <= choice["lambda"] <= path["lambda"].max():
            axes.plot(choice["lambda"], choice.value, "o", color=colour, mec="white", ms=8)
    axes.set(xlabel="λ", ylabel=f"estimated {error}", title="Cross-validation")
    logarithmic(axes, "x")

    axes = panels["corner"]
    path = lambda_path[lambda_path.weight_norm >= lambda_path.weight_norm.max() / 30]
    misfit = positive(np.sqrt(path.train_mse))
    line(axes, misfit, positive(path.weight_norm), color=BLUE)
    if "l_curve" in choices.index:
        lam = choices.loc["l_curve", "lambda"]
        at = [np.interp(lam, path["lambda"], values) for values in (misfit, path.weight_norm)]
        axes.plot(*at, "o", color=RED, mec="white", ms=8, label=f"corner: λ = {number(lam)}")
        axes.legend()
    axes.set(xlabel=f"root of the training {error}", ylabel="‖w‖", title="L-curve")
    logarithmic(axes, "xy")

    axes = panels["choices"]
    for row, (_, choice) in enumerate(choices.iterrows()):
        axes.plot(
            choice["lambda"],
            row,
            "D" if choice.selected else "o",
            color=RED if choice.selected else BLUE,
        )
        text = (
            number(choice["lambda"])
            + ", edge" * int(choice.at_edge)
            + ", selected" * int(choice.selected)
        )
        axes.annotate(
            text, (choice["lambda"], row), (7, 0), textcoords="offset points", va="center", size=8
        )
    axes.set_yticks(range(len(choices)), map(label, choices.criterion))
    axes.set(xlabel="chosen λ", ylim=(len(choices) - 0.4, -0.6), xmargin=0.15)
    logarithmic(axes, "x")
    least, most = choices.criterion[[choices["lambda"].idxmin(), choices["lambda"].idxmax()]]
    chart.caption = (
        f"The {len(choices)} criteria choose λ from {number(choices['lambda'].min())} "
        f"({label(least)}) to {number(choices['lambda'].max())} ({label(most)})."
    )
    return chart
