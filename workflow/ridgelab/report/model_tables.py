"""The tables of the model's page, each with its headings."""

import numpy as np
import pandas as pd

from ridgelab.families.family import Family
from ridgelab.numerics.linear.collinearity import HIGH_VIF
from ridgelab.report.html import Table, tabulated
from ridgelab.report.verdict import MEASURES

MOST_INFLATED = 200
MOST_MISSES = 50
MOST_LEVERS = 10


def columns(table: pd.DataFrame) -> Table:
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


def inflated(features: pd.DataFrame) -> Table:
    """Show the features that the others largely predict, the worst first."""
    rows = features[features.vif > HIGH_VIF].sort_values("vif", ascending=False)
    headings = {"feature": "feature", "vif": "VIF"}
    return tabulated("inflation", rows, headings, most=MOST_INFLATED)


def scores(name: str, table: pd.DataFrame, family: Family) -> Table:
    """Show the scores that suit a family."""
    headings = {"target": "target", "scored_on": "scored by", "rows": "rows", "model": "model"}
    if family.is_quadratic:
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


def coefficients(table: pd.DataFrame, family: Family, most: int, ratio: str) -> Table:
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


def terms(table: pd.DataFrame) -> Table:
    """List the terms, with those first that use the most degrees of freedom."""
    headings = {"term": "term", "kind": "kind", "lambda": "its penalty", "df": "degrees of freedom"}
    return tabulated("terms", table.sort_values("df", ascending=False), headings, most=300)


def criteria(choices: pd.DataFrame) -> Table:
    """Show the λ of each criterion that has one."""
    headings = {
        "criterion": "criterion",
        "selected": "used",
        "lambda": "λ",
        "df": "degrees of freedom",
        "at_edge": "at the search's edge",
    }
    return tabulated("criteria", choices.dropna(subset="lambda"), headings, labelled=["criterion"])


def worst_rows(residuals: pd.DataFrame, classes: list[str]) -> Table:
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
