"""How ill-conditioned the data is, and where."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from ridgelab.numerics.collinearity import HIGH_VIF, WEAK
from ridgelab.report.figures.charts import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    Chart,
    legend_beside,
    line,
    logarithmic,
    positive,
)
from ridgelab.wording import distinct, number

MOST_FEATURES = 20
MOST_COMPONENTS = 8


def eigenvalues(
    spectrum: pd.DataFrame, filter_factors: pd.DataFrame, diagnosis: pd.DataFrame
) -> Chart:
    """Draw the eigenvalues of XᵀX, and how much noise each component amplifies."""
    study = diagnosis.iloc[0]
    chart = Chart("The spectrum, and what λ does to it")
    left, right = chart.panels(2)
    line(left, spectrum.component, spectrum.eigenvalue, marker="o", ms=5)
    left.set(xlabel="component", ylabel="eigenvalue of XᵀX, σ²")
    left.set_title(f"Condition number {number(study.cond_gram)}")
    left.locator_params(axis="x", integer=True)
    logarithmic(left, "y")
    _amplification(right, spectrum, filter_factors)
    chart.caption = (
        f"The {study['rank']} non-zero eigenvalues run from {number(spectrum.eigenvalue.max())} "
        f"to {number(spectrum.eigenvalue.min())}. The selected λ takes the condition number from "
        f"{number(study.cond_gram)} to {number(study.cond_gram_ridge)}."
    )
    return chart


def _amplification(axes: Axes, spectrum: pd.DataFrame, filter_factors: pd.DataFrame) -> None:
    """Draw σ / (σ² + λ) for some λ that span the spectrum."""
    sigmas = np.geomspace(spectrum.sigma.min() / 1.5, spectrum.sigma.max() * 1.5)
    line(axes, sigmas, 1 / sigmas, color=GREY, ls="--", label="1/σ (λ = 0)", zorder=3)
    low = spectrum.eigenvalue.min() / 30
    high = spectrum.eigenvalue.max() * 3
    near = filter_factors[filter_factors["lambda"].between(low, high)]
    lambdas = np.unique(np.quantile(near["lambda"], np.linspace(0, 1, 6), method="nearest"))
    for lam, colour in zip(lambdas, sns.color_palette("viridis", len(lambdas)), strict=True):
        rows = near[near["lambda"] == lam]
        line(axes, sigmas, sigmas / (sigmas**2 + lam), color=colour, label=f"λ = {lam:g}")
        axes.plot(rows.sigma, rows.filter_factor / rows.sigma, "o", ms=3, color=colour)
    axes.set(xlabel="singular value σ", ylabel="σ / (σ² + λ)", title="How much noise is amplified")
    logarithmic(axes, "xy")
    legend_beside(axes)


def picard(spectrum: pd.DataFrame, diagnosis: pd.DataFrame) -> Chart:
    """Draw each component's σ beside the target's part in it, to show where noise takes over."""
    lam = diagnosis.selected_lambda.iloc[0]
    chart = Chart("Picard plot", width=8, height=4.6)
    (axes,) = chart.panels(1)
    projection = positive(spectrum.projection)
    weights = projection / spectrum.sigma
    line(axes, spectrum.component, spectrum.sigma, color=BLUE, marker=".", mew=0, label="σ")
    axes.plot(spectrum.component, projection, "o", ms=4, color=ORANGE, label="|uᵀy|")
    axes.plot(spectrum.component, weights, "x", ms=5, mew=1, color=GREEN, label="|uᵀy| / σ")
    if lam > 0:
        axes.axhline(np.sqrt(lam), color=GREY, ls="--", label="√λ, selected")
    axes.set(xlabel="component", ylabel="size")
    axes.locator_params(axis="x", integer=True)
    logarithmic(axes, "y")
    legend_beside(axes)
    chart.caption = (
        "Where |uᵀy| levels off while σ keeps falling, least squares amplifies noise. "
        "Ridge more than halves the components whose σ is below √λ: "
        f"{(spectrum.eigenvalue < lam).sum()} of {len(spectrum)} here."
    )
    return chart


def collinearity(features: pd.DataFrame, variance_proportions: pd.DataFrame) -> Chart:
    """Draw the largest VIFs, and the weak components that those columns share."""
    worst = features.dropna(subset="vif").nlargest(MOST_FEATURES, "vif")
    height = 2.2 + 0.24 * max(len(worst), 6)
    chart = Chart("Which columns are nearly dependent", width=11, height=height)
    left, right = chart.panels(2, width_ratios=(2, 3))
    _inflation(left, worst)
    _proportions(right, worst, variance_proportions)

    inflated = (features.vif > HIGH_VIF).sum()
    said = [f"{inflated} of {len(features)} columns have a VIF above {HIGH_VIF}."]
    if len(worst) < len(features):
        said.append(f"The {len(worst)} largest are shown.")
    said.append(
        f"Columns that share most of their variance in a component of index {WEAK} or more are "
        "nearly dependent."
    )
    chart.caption = " ".join(said)
    return chart


def _inflation(axes: Axes, worst: pd.DataFrame) -> None:
    """Draw a bar for each VIF. An infinite one is red, and longer than the rest."""
    places = range(len(worst))
    exact = np.isinf(worst.vif)
    lengths = worst.vif.mask(exact, 10 * max([HIGH_VIF, *worst.vif[~exact]]))
    bars = axes.barh(places, lengths, color=[RED if is_exact else BLUE for is_exact in exact])
    axes.bar_label(bars, [number(vif, 3) for vif in worst.vif], padding=3, size=8)
    axes.set_yticks(places, distinct(worst.feature))
    axes.set(xlabel="variance inflation factor (VIF)")
    axes.set(xlim=(0.8, lengths.max() ** 1.2 * 1.5), ylim=(len(worst) - 0.5, -0.5))
    logarithmic(axes, "x")
    axes.grid(False, axis="y")


def _proportions(axes: Axes, worst: pd.DataFrame, proportions: pd.DataFrame) -> None:
    shares = proportions.pivot(index="feature", columns="component", values="proportion")
    shares = shares.loc[worst.feature].iloc[:, -MOST_COMPONENTS:]
    indices = proportions.groupby("component").condition_index.first()[shares.columns]
    sns.heatmap(
        shares.to_numpy(),
        ax=axes,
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
    axes.set(xlabel="condition index of the weakest components")
