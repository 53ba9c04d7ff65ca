"""The tables of the model's page, and the code on it that repeats the fit in other tools.

It goes by the places of columns, so that no name of a user's is ever part of a program.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ridgelab.numerics.collinearity import HIGH_VIF
from ridgelab.regression.families.family import Family, Totals
from ridgelab.report.html import PageTable, tabulated
from ridgelab.report.verdict import MEASURES, measure_of

MOST_INFLATED = 200
MOST_MISSES = 50
MOST_LEVERS = 10


def columns(table: pd.DataFrame) -> PageTable:
    """Show what was done to each column."""
    headings = {
        "column": "column",
        "role": "role",
        "kind": "kind",
        "features": "features",
        "missing": "gaps",
        "what": "what was done, and why",
    }
    return tabulated("columns", table, headings)


def inflated(features: pd.DataFrame) -> PageTable:
    """Show the features that the others largely predict, the worst first."""
    rows = features[features.vif > HIGH_VIF].sort_values("vif", ascending=False)
    headings = {"feature": "feature", "vif": "VIF"}
    return tabulated("inflation", rows, headings, most=MOST_INFLATED)


def scores(name: str, table: pd.DataFrame) -> PageTable:
    """Show the scores that suit the target."""
    headings = {"target": "target", "scored_on": "scored by", "rows": "rows", "model": "model"}
    if len(table) and measure_of(table) == "rmse":
        with_intervals = {"rmse": "RMSE", "r2": "R²"}
    else:
        with_intervals = {"deviance": "deviance"}
        table = table.replace({"model": {"least_squares": "no_penalty"}})
    for column, text in with_intervals.items():
        headings[column] = text
        headings[f"{column}_lower"] = f"{text} from"
        headings[f"{column}_upper"] = f"{text} to"
    headings |= {column: text for column, (_, text) in MEASURES.items()}
    return tabulated(name, table, headings, labelled=["scored_on", "model"])


def effects(intervals: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    """Return each coefficient, also standardised: the intercept, and then the largest first."""
    is_ridge = intervals.model == "ridge"
    plain = intervals[~is_ridge].set_index("feature")
    table = intervals[is_ridge].merge(features, how="left", on="feature")
    table = table.assign(
        standardised=table.estimate * table.deviation,
        low=table.lower * table.deviation,
        high=table.upper * table.deviation,
        plain=table.feature.map(plain.estimate[plain.standard_error.notna()]),
        plain_error=table.feature.map(plain.standard_error),
    )
    return table.sort_values("standardised", key=abs, ascending=False, na_position="first")


def coefficients(table: pd.DataFrame, family: Family, most: int, ratio: str) -> PageTable:
    """Show the first rows of `effects`. Any `ratio` names the exponential of a coefficient."""
    if ratio:
        table = table.assign(
            ratio=np.exp(table.estimate.clip(upper=700)).where(table.deviation.notna())
        )
    headings = {
        "feature": "feature",
        "estimate": "coefficient",
        "lower": "from",
        "upper": "to",
        "ratio": ratio,
        "standardised": "standardised",
        "low": "std. from",
        "high": "std. to",
        "plain": "least squares" if family.is_quadratic else "no penalty",
        "plain_error": "its standard error",
    }
    return tabulated("coefficients", table, headings, most=most)


def terms(table: pd.DataFrame) -> PageTable:
    """List the terms, with those first that use the most degrees of freedom."""
    headings = {"term": "term", "kind": "kind", "lambda": "its penalty", "df": "degrees of freedom"}
    return tabulated("terms", table.sort_values("df", ascending=False), headings, most=300)


def listed_effects(
    effects: pd.DataFrame, importance: pd.DataFrame, is_factor: bool, most: int
) -> PageTable:
    """List the effects of single columns, the most important column first."""
    ranks = pd.Series(range(len(importance)), importance.column)
    rows = effects[effects.column_2.isna()]
    rows = rows.iloc[np.argsort(rows.column.map(ranks).to_numpy(float), kind="stable")]
    if is_factor:
        rows = rows.assign(**np.exp(rows[["effect", "lower", "upper"]].clip(-30, 30)))
    headings = {name: name for name in ("column", "part", "value", "level", "probability")}
    headings |= {"effect": "factor" if is_factor else "effect", "lower": "from", "upper": "to"}
    return tabulated("effects", rows, headings | {"rows": "rows"}, most=most)


def thresholds(table: pd.DataFrame) -> PageTable:
    """Show what each threshold on the probability would give, in per cent, if it flags any row."""
    shares = ["flagged", "precision", "recall"]
    rows = table.assign(**{name: 100 * table[name] for name in shares})
    headings = {"threshold": "threshold", **{name: f"{name}, %" for name in shares}, "lift": "lift"}
    return tabulated("thresholds", rows[table.flagged > 0].round(2), headings)


def criteria(choices: pd.DataFrame) -> PageTable:
    """Show the λ of each criterion that has one."""
    headings = {
        "criterion": "criterion",
        "selected": "used",
        "lambda": "λ",
        "df": "degrees of freedom",
        "at_edge": "at the search's edge",
    }
    return tabulated("criteria", choices.dropna(subset="lambda"), headings, labelled=["criterion"])


def worst_rows(residuals: pd.DataFrame, classes: list[str]) -> PageTable:
    """Show the rows with the largest errors or leverage. Two `classes` get their names."""
    levers = residuals.leverage.rank(ascending=False, method="first") <= MOST_LEVERS
    misses = residuals.error_share.rank(ascending=False, method="first") <= MOST_MISSES
    rows = residuals[levers | misses].sort_values("error_share", ascending=False)
    headings = {
        "id": "ID",
        "row": "row",
        "actual": "actual",
        "predicted": "predicted",
        "probability": "probability of the actual",
        "percent": "% of the fit's error",
        "leverage": "leverage",
    }
    if classes and "probability" not in rows:
        rows = rows.assign(actual=rows.actual.map(dict(enumerate(classes))))
        headings["predicted"] = f"probability of {classes[1]}"
    return tabulated("rows", rows.assign(percent=100 * rows.error_share), headings)


NO_PENALTY = 1e300
"""The C that stands for λ = 0."""


@dataclass(frozen=True)
class SameModel:
    """One target's fit. `target` counts the targets, and `unpenalised` the features, from 0."""

    family: Family
    lam: float
    intercept: bool
    features: int
    target: int
    unpenalised: list[int]


def in_scikit_learn(recipe: SameModel) -> str:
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


def _penalty_in_scikit_learn(recipe: SameModel) -> str:
    """Return the code for λ as scikit-learn counts it.

    Its classifier takes 1 / λ. Ridge sums its rows' losses, and the others average them.
    """
    ones = Totals(weight=1.0, exposure=1.0, target_deviation=1.0)
    penalties = recipe.family.penalties_elsewhere(np.array([recipe.lam]), ones)
    if "sklearn_c" in penalties and not np.isnan(inverse := penalties["sklearn_c"].item()):
        return f"C={min(inverse, NO_PENALTY):.10g}"
    alpha = f"alpha={penalties['sklearn_alpha'].item():.10g}"
    return alpha if recipe.family.is_quadratic else f"{alpha} / w.sum()"


def in_glmnet(recipe: SameModel) -> str:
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


def _penalty_in_glmnet(recipe: SameModel) -> str:
    """Return the code for λ as glmnet counts it.

    It scales a measured target to a deviation of 1, and the penalty factors to a mean of 1.
    """
    penalty = f"{recipe.lam:.10g} / sum(w)"
    if recipe.family.is_quadratic:
        centred = "(y - weighted.mean(y, w))" if recipe.intercept else "y"
        penalty += f" * sqrt(weighted.mean({centred}^2, w))"
    if recipe.unpenalised:
        penalised = recipe.features - len(recipe.unpenalised)
        penalty += f" * {penalised} / {recipe.features}"
    return penalty
