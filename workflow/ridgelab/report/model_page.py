"""The model page: what an analyst sends to a colleague. All of it is about the final model."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.engine.tables import Tables
from ridgelab.report import html, model_charts, recipes
from ridgelab.report.answers import conditioning
from ridgelab.report.cautions import OTHERS, cautions
from ridgelab.report.html import Table, tabulated
from ridgelab.report.verdict import MEASURES, SCORED_ON, compared, of_penalty, of_test_rows
from ridgelab.ridge.targets import of_target
from ridgelab.wording import digits_of, number

TEMPLATE = Path(__file__).with_name("model_page_assets") / "model.html"
MOST_TARGETS, MOST_WORST = 12, 50
UNITS = {"binomial": "the log-odds", "poisson": "the logarithm of the rate"}
SCORES = {"target": "target", "scored_on": "scored by", "rows": "rows", "model": "model"}
ENDS = {"": "{}", "_lower": "{} from", "_upper": "{} to"}


def render(about: dict[str, Any], source: str, tables: Tables, final: Tables) -> str:
    """`final` has the tables that the same rules make from all the rows."""
    trained, tables = tables.pop("lambda_choices"), tables | final
    study, notes = tables["diagnosis"].iloc[0], tables["data_notes"]
    names, columns = tables["diagnosis"].target.tolist(), tables["columns"]
    shown = names[:MOST_TARGETS]
    targets = [
        _target(of_target(tables | {"trained": trained}, name), place, len(shown))
        for place, name in enumerate(shown)
    ]
    remarks, scores = tables["model_notes"], tables["scores"]
    plain = (columns.what == "") & (columns.role == "predictor")
    headings = {"column": "column", "role": "role", "kind": "kind", "features": "features"}
    headings |= {"missing": "gaps", "what": "what was done, and why"}
    inflated = tables["features"].query("vif > 10").sort_values("vif", ascending=False)
    overview = scores[scores.model == "ridge"].drop_duplicates("target") if names[1:] else None
    return html.render(
        TEMPLATE,
        about,
        source=source,
        study=study.to_dict(),
        names=names,
        targets=targets,
        overview=overview is not None and _scores("targets", overview, study.family),
        worries=[text for text in cautions(tables) if not text.startswith(OTHERS)]
        + _tangled(tables["features"]),
        file_notes=notes.text[notes.level == "note"].tolist(),
        file_warnings=notes.text[notes.level == "warning"].tolist(),
        remarks=remarks.text[remarks.level == "note"].tolist(),
        columns=tabulated("columns", columns[~plain], headings),
        untouched=int(plain.sum()),
        conditioning=list(conditioning(of_target(tables, names[0]))),
        inflated=tabulated("inflation", inflated, {"feature": "feature", "vif": "VIF"}, most=200),
    )


def _tangled(features: pd.DataFrame) -> list[str]:
    text = (
        f"{(count := int((features.vif > 10).sum())):,} of the {len(features):,} features are "
        "largely predictable from the others (a VIF over 10), so read their coefficients together "
        "and not one by one."
    )
    return [text] * bool(count)


def _target(tables: Tables, place: int, sharing: int) -> dict[str, Any]:
    """Targets share the room that one would have."""
    study, choices, scores = tables["diagnosis"].iloc[0], tables["lambda_choices"], tables["scores"]
    chosen, log = choices[choices.selected].iloc[0], study["transform"] == "log"
    unit = UNITS.get(study.family, "the logarithm of the target" if log else "the target")
    coefficients, lam = _coefficients(tables), float(chosen["lambda"])
    free = np.flatnonzero(~tables["features"].penalized).tolist()
    first = scores[scores.scored_on == scores.scored_on.iloc[0]] if len(scores) else scores
    plain = "least squares" if study.family == "gaussian" else "no penalty"
    estimates = {"feature": "feature", "estimate": "coefficient", "lower": "from", "upper": "to"}
    estimates |= {"standardised": "standardised", "low": "std. from", "high": "std. to"}
    estimates |= {"plain": plain, "plain_error": "its standard error"}
    criteria = {"criterion": "criterion", "selected": "used", "lambda": "λ"}
    criteria |= {"df": "degrees of freedom", "at_edge": "at the search's edge"}
    return {
        "name": study.target,
        "tiles": _tiles(first.iloc[0]) if len(first) else [],
        "scored": len(first)
        and SCORED_ON[first.scored_on.iloc[0]].format(f"{first.rows.iloc[0]:,}"),
        "level": len(first) and f"{100 * first.level.iloc[0]:g}%",
        "compared": [" ".join(compared(first)), " ".join(of_test_rows(scores))],
        "chosen": chosen.to_dict(),
        "penalty": list(of_penalty(choices)),
        "trained": tables["trained"].query("selected")["lambda"].item(),
        "scores": _scores("scores", scores.drop(columns="target", errors="ignore"), study.family),
        "unit": unit,
        "errors": tables["intervals"].method.iloc[0],
        "effects": model_charts.coefficients(coefficients, unit),
        "paths": model_charts.paths(
            tables["ridge_trace"], coefficients, tables["lambda_path"], lam
        ),
        "coefficients": tabulated(
            "coefficients", coefficients, estimates, most=html.MOST_ROWS // sharing
        ),
        "curve": model_charts.penalty(tables["lambda_path"], chosen, log),
        "criteria": tabulated("criteria", choices.dropna(subset="lambda"), criteria, ["criterion"]),
        "plots": model_charts.errors(
            tables["residuals"], study.family, model_charts.MOST_POINTS // min(sharing, 4)
        ),
        "worst": _worst(tables["residuals"]),
        "python": recipes.in_scikit_learn(study, chosen, place, free),
        "r": recipes.in_glmnet(study, chosen, place, free),
    }


def _tiles(ridge: pd.Series) -> list[tuple[str, str, str]]:
    def spread(name: str, text: str, digits: int, factor: float = 1) -> tuple[str, str, str]:
        value, low, high = (number(factor * ridge[name + end], digits) for end in ENDS)
        return text, value, f"{low} to {high}" * (low != "n/a")

    if "deviance" not in ridge:
        return [
            spread("rmse", "Typical error (RMSE)", 4),
            spread("r2", "Variance explained (R²)", digits_of(ridge.r2)),
        ]
    known = [name for name in MEASURES if pd.notna(ridge.get(name)) and name != "log_loss"]
    tiles = [spread("deviance", "Mean deviance", 4)]
    tiles += [spread("deviance", "Log loss", 4, 0.5)] * ("log_loss" in ridge)
    names = (MEASURES[name].partition(" ")[2] for name in known)
    return tiles + [
        (text[0].upper() + text[1:], number(ridge[name], 3), "")
        for name, text in zip(known, names, strict=True)
    ]


def _scores(name: str, scores: pd.DataFrame, family: str) -> Table:
    spread = {"rmse": "RMSE", "r2": "R²"} if family == "gaussian" else {"deviance": "deviance"}
    headings = {
        column + end: form.format(text)
        for column, text in spread.items()
        for end, form in ENDS.items()
    }
    headings |= {column: text.partition(" ")[2] for column, text in MEASURES.items()}
    if family != "gaussian":
        scores = scores.replace({"model": {"least_squares": "no_penalty"}})
    return tabulated(name, scores, SCORES | headings, ["scored_on", "model"])


def _coefficients(tables: Tables) -> pd.DataFrame:
    """Put the largest effects first, after the intercept."""
    intervals = tables["intervals"]
    plain = intervals[intervals.model != "ridge"].set_index("feature")
    table = intervals[intervals.model == "ridge"].merge(tables["features"], "left", "feature")
    table = table.assign(
        standardised=table.estimate * table.deviation,
        low=table.lower * table.deviation,
        high=table.upper * table.deviation,
        plain=table.feature.map(plain.estimate[plain.standard_error.notna()]),
        plain_error=table.feature.map(plain.standard_error),
    )
    return table.sort_values("standardised", key=abs, ascending=False, na_position="first")


def _worst(residuals: pd.DataFrame) -> Table:
    levers = residuals.leverage.rank(ascending=False, method="first") <= MOST_WORST // 5
    misses = residuals.error_share.rank(ascending=False, method="first") <= MOST_WORST
    rows = residuals[levers | misses].sort_values("error_share", ascending=False)
    headings = {"id": "ID", "row": "row", "actual": "actual", "predicted": "predicted"}
    headings |= {"percent": "% of all error", "leverage": "leverage"}
    return tabulated("rows", rows.assign(percent=100 * rows.error_share), headings)
