"""How ill-conditioned the data is, and where."""

import numpy as np
import pandas as pd
import seaborn as sns

from ridgelab.charts import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Chart,
    line,
    logarithmic,
    positive,
)
from ridgelab.wording import distinct, number

MOST_FEATURES, MOST_COMPONENTS = 20, 8


def eigenvalues(
    spectrum: pd.DataFrame, filter_factors: pd.DataFrame, diagnosis: pd.DataFrame
) -> Chart:
    study, chart = diagnosis.iloc[0], Chart("The spectrum, and what λ does to it")
    left, right = chart.panels(2)
    line(left, spectrum.component, spectrum.eigenvalue, marker="o", ms=5)
    left.set(xlabel="component", ylabel="eigenvalue of XᵀX, σ²")
    left.set_title(f"Condition number {number(study.cond_gram)}")
    left.locator_params(axis="x", integer=True)
    logarithmic(left, "y")

    between = np.geomspace(spectrum.sigma.min() / 1.5, spectrum.sigma.max() * 1.5)
    line(right, between, 1 / between, color=GREY, ls="--", label="1/σ (λ = 0)", zorder=3)
    low, high = spectrum.eigenvalue.min() / 30, spectrum.eigenvalue.max() * 3
    near = filter_factors[filter_factors["lambda"].between(low, high)]
    lambdas = np.unique(np.quantile(near["lambda"], np.linspace(0, 1, 6), method="nearest"))
    for lam, colour in zip(lambdas, sns.color_palette("viridis", len(lambdas)), strict=True):
        rows = near[near["lambda"] == lam]
        line(right, between, between / (between**2 + lam), color=colour, label=f"λ = {lam:g}")
        right.plot(rows.sigma, rows.filter_factor / rows.sigma, "o", ms=3, color=colour)
    right.set(xlabel="singular value σ", ylabel="σ / (σ² + λ)", title="How much noise is amplified")
    logarithmic(right, "xy")
    right.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    chart.caption = (
        f"The {study['rank']} non-zero eigenvalues run from {number(spectrum.eigenvalue.max())} "
        f"to {number(spectrum.eigenvalue.min())}. The selected λ takes the condition number from "
        f"{number(study.cond_gram)} to {number(study.cond_gram_ridge)}."
    )
    return chart


def picard(spectrum: pd.DataFrame, diagnosis: pd.DataFrame) -> Chart:
    chart, lam = Chart("Picard plot", 8, 4.6), diagnosis.selected_lambda.iloc[0]
    (axes,) = chart.panels(1)
    projection = positive(spectrum.projection)
    line(axes, spectrum.component, spectrum.sigma, color=BLUE, marker=".", mew=0, label="σ")
    axes.plot(spectrum.component, projection, "o", ms=4, color=ORANGE, label="|uᵀy|")
    weights = projection / spectrum.sigma
    axes.plot(spectrum.component, weights, "x", ms=5, mew=1, color=GREEN, label="|uᵀy| / σ")
    axes.axhline(np.sqrt(lam), color=GREY, ls="--", label="√λ, selected")
    axes.set(xlabel="component", ylabel="size")
    axes.locator_params(axis="x", integer=True)
    logarithmic(axes, "y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    chart.caption = (
        "Where |uᵀy| levels off while σ keeps falling, least squares amplifies noise. "
        "Ridge more than halves the components whose σ is below √λ: "
        f"{(spectrum.eigenvalue < lam).sum()} of {len(spectrum)} here."
    )
    return chart


def collinearity(features: pd.DataFrame, variance_proportions: pd.DataFrame) -> Chart:
    worst = features.dropna(subset="vif").nlargest(MOST_FEATURES, "vif")
    chart = Chart("Which columns are nearly dependent", 11, 2.2 + 0.24 * max(len(worst), 6))
    left, right = chart.panels(2, width_ratios=(2, 3))
    names, exact = distinct(worst.feature), np.isinf(worst.vif)
    lengths = worst.vif.mask(exact, 10 * max([10, *worst.vif[~exact]]))
    bars = left.barh(range(len(worst)), lengths, color=[RED if e else BLUE for e in exact])
    left.bar_label(bars, [number(vif, 3) for vif in worst.vif], padding=3, size=8)
    left.set_yticks(range(len(worst)), names)
    left.set(xlabel="variance inflation factor (VIF)")
    left.set(xlim=(0.8, lengths.max() ** 1.2 * 1.5), ylim=(len(worst) - 0.5, -0.5))
    logarithmic(left, "x")
    left.grid(False, axis="y")

    shares = variance_proportions.pivot(index="feature", columns="component", values="proportion")
    shares = shares.loc[worst.feature].iloc[:, -MOST_COMPONENTS:]
    indices = variance_proportions.groupby("component").condition_index.first()[shares.columns]
    sns.heatmap(
        shares.to_numpy(),
        ax=right,
        vmin=0,
        vmax=1,
        cmap="mako_r",
        annot=True,
        fmt=".2f",
        annot_kws={"fontsize": 8, "in_layout": False},
        xticklabels=[number(index, 3) for index in indices],
        yticklabels=False,
        cbar_kws={"label": "share of the coefficient's variance"},
    )
    right.set(xlabel="condition index of the weakest components")
    chart.caption = (
        f"{(features.vif > 10).sum()} of {len(features)} columns have a VIF above 10. "
        + f"The {len(worst)} largest are shown. " * (len(worst) < len(features))
        + "Columns that share most of their variance in a component of index 30 or more are "
        "nearly dependent."
    )
    return chart
