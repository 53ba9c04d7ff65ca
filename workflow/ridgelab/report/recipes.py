"""Code that repeats the final fit in other tools, from the table design_matrix.

It goes by the places of columns, so that no name of a user's is ever part of a program.
"""

from dataclasses import dataclass

import numpy as np

from ridgelab.families.family import Family, Totals

NO_PENALTY = 1e300
"""The C that stands for λ = 0."""


@dataclass(frozen=True)
class Recipe:
    """One target's fit. `target` counts the targets, and `unpenalised` the features, from 0."""

    family: Family
    lam: float
    intercept: bool
    features: int
    target: int
    unpenalised: list[int]


def in_scikit_learn(recipe: Recipe) -> str:
    """Return a Python program, or nothing if scikit-learn cannot fit the model."""
    family = recipe.family
    tools = family.other_tools
    if not tools.sklearn or recipe.unpenalised:
        return ""
    lines = [
        "import pandas as pd",
        f"from sklearn.linear_model import {tools.sklearn}",
        "",
        'table = pd.read_parquet("tables/design_matrix.parquet")',
        f"X = table.iloc[:, :{recipe.features}]",
        f"y = table.iloc[:, {recipe.features + recipe.target}]",
        'w = table["(weight)"]',
    ]
    if family.takes_exposure:
        lines += _as_rates(family)

    arguments = [_penalty_in_scikit_learn(recipe), tools.sklearn_options]
    if not recipe.intercept:
        arguments.append("fit_intercept=False")
    lines.append(f"fit = {tools.sklearn}({', '.join(filter(None, arguments))})")
    if recipe.intercept:
        lines += [
            "centre = X.mean()  # a column far from 0, such as a date, would stall the solver",
            "fit.fit(X - centre, y, sample_weight=w)",
            "fit.intercept_ -= fit.coef_ @ centre.to_numpy()",
        ]
    else:
        lines.append("fit.fit(X, y, sample_weight=w)")
    return "\n".join(lines)


def _as_rates(family: Family) -> list[str]:
    """Stand in for an offset, which scikit-learn lacks.

    Each of its families has a variance μᵖ. The deviance of y at t·μ is then t²⁻ᵖ times that of
    y / t at μ.
    """
    etas = np.array([0.0, 1.0])
    power = (np.diff(np.log(family.variance(etas))) / np.diff(np.log(family.mean(etas)))).item()
    exponent = round(2 - power, 10)
    lines = ['exposure = table["(exposure)"]', "y = y / exposure"]
    if exponent == 1:
        lines.append("w = w * exposure")
    elif exponent:
        lines.append(f"w = w * exposure**{exponent:g}")
    return lines


def _penalty_in_scikit_learn(recipe: Recipe) -> str:
    """Its classifier takes 1 / λ. Ridge sums its rows' losses, and the others average them."""
    ones = Totals(weight=1.0, exposure=1.0, target_deviation=1.0)
    penalties = recipe.family.penalties_elsewhere(np.array([recipe.lam]), ones)
    if "sklearn_c" in penalties and not np.isnan(inverse := penalties["sklearn_c"].item()):
        return f"C={min(inverse, NO_PENALTY):.10g}"
    alpha = f"alpha={penalties['sklearn_alpha'].item():.10g}"
    return alpha if recipe.family.is_quadratic else f"{alpha} / w.sum()"


def in_glmnet(recipe: Recipe) -> str:
    """Return an R program, or nothing if glmnet cannot fit the model."""
    family = recipe.family
    if not family.other_tools.glmnet:
        return ""
    width = recipe.features
    lines = [
        'table <- nanoparquet::read_parquet("tables/design_matrix.parquet")',
        f"X <- as.matrix(table[1:{width}])",
        f"y <- table[[{width + recipe.target + 1}]]",
        'w <- table[["(weight)"]]',
    ]
    if width == 1:
        lines.append("X <- cbind(X, 0)  # glmnet needs two columns")

    options = ["standardize = FALSE", "thresh = 1e-16", "maxit = 1e7"]
    if recipe.unpenalised:
        places = ", ".join(str(place + 1) for place in recipe.unpenalised)
        options.append(f"penalty.factor = !(1:{width} %in% c({places}))")
    if family.takes_exposure:
        options.append('offset = log(table[["(exposure)"]])')
    if not recipe.intercept:
        options.append("intercept = FALSE")
    lines += [
        f"lambda <- {_penalty_in_glmnet(recipe)}",
        f"fit <- glmnet::glmnet(X, y, {family.other_tools.glmnet}, w, alpha = 0, lambda = lambda,",
        f"  {', '.join(options)})",
    ]
    return "\n".join(lines)


def _penalty_in_glmnet(recipe: Recipe) -> str:
    """It scales a measured target to a deviation of 1, and the penalty factors to a mean of 1."""
    penalty = f"{recipe.lam:.10g} / sum(w)"
    if recipe.family.is_quadratic:
        centred = "(y - weighted.mean(y, w))" if recipe.intercept else "y"
        penalty += f" * sqrt(weighted.mean({centred}^2, w))"
    if recipe.unpenalised:
        penalised = recipe.features - len(recipe.unpenalised)
        penalty += f" * {penalised} / {recipe.features}"
    return penalty
