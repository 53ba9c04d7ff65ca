"""What an estimator found, as text for a terminal and as HTML for a notebook."""

from dataclasses import dataclass
from html import escape
from typing import TypeAlias

import numpy as np
import pandas as pd

from ridgelab.api.model import Predictor
from ridgelab.errors import WARNING
from ridgelab.report import verdict
from ridgelab.report.cautions import one_row_decides
from ridgelab.wording import number, paragraph, printable
from ridgelab.workflow.tables import rows_of

MOST_TARGETS = 3
MOST_ROWS = 30
MOST_CLASSES = 8

Part: TypeAlias = str | pd.DataFrame


@dataclass(frozen=True, repr=False)
class Summary:
    """Paragraphs and tables, in order."""

    parts: list[Part]

    @classmethod
    def of(
        cls,
        model: Predictor,
        choices: pd.DataFrame,
        scores: pd.DataFrame,
        intervals: pd.DataFrame | None,
        importance: pd.DataFrame,
        notes: pd.DataFrame,
    ) -> "Summary":
        """Describe a model, from the tables of its fit."""
        saved = model.saved
        parts: list[Part] = []
        shown = 1 if saved.family.is_joint else MOST_TARGETS
        for target, values in zip(saved.targets[:shown], saved.coefficients, strict=False):
            name = target["name"]
            fitted = f"the log of {name!r}" if saved.about["log"] else repr(name)
            if saved.family.is_joint:
                fitted = repr(saved.about["target"])
            opening = (
                f"{saved.family.words.title} regression of {fitted} on {len(model.features_):,} "
                f"features, from {saved.about['rows']:,} rows."
            )
            judged = not one_row_decides({"model_notes": notes}, name)
            parts.append(
                " ".join(
                    [opening, *verdict.of_penalty(rows_of(choices, name), saved.family.other_tools)]
                )
            )
            parts.append(" ".join(verdict.of_scores(rows_of(scores, name), judged)))
            if verdict.has_own_penalties(notes):
                parts += _most_important(rows_of(importance, name))
            elif saved.family.is_joint:
                classes = pd.DataFrame(model.coef_.T, model.features_, saved.about["classes"])
                parts.append(_shown(classes.iloc[:MOST_ROWS, :MOST_CLASSES]))
            elif intervals is None:
                parts += _largest(pd.Series(values[1:], model.features_))
            else:
                plain = "least squares" if saved.family.is_quadratic else "no penalty"
                parts += _coefficients(rows_of(intervals, name), saved.about["level"], plain)
        if len(saved.target_columns) > MOST_TARGETS:
            parts.append(f"coef_ and scores_ have all {len(saved.targets):,} targets.")

        warns = notes.level == WARNING
        parts.append(" ".join(notes.text[~warns]))
        parts += [f"Warning: {text}" for text in notes.text[warns]]
        return cls([part for part in parts if len(part)])

    def __repr__(self) -> str:
        return "\n\n".join(
            paragraph(part) if isinstance(part, str) else part.to_string() for part in self.parts
        )

    def _repr_html_(self) -> str:
        return "\n".join(
            f"<p>{escape(part)}</p>" if isinstance(part, str) else part.to_html()
            for part in self.parts
        )


def _coefficients(intervals: pd.DataFrame, level: float, plain_name: str) -> list[Part]:
    """Show the clearest coefficients, beside those of the fit with no penalty."""
    ridge = intervals[intervals.model == "ridge"].set_index("feature")
    plain = intervals[intervals.model == "least_squares"].set_index("feature")
    columns = {
        "ridge": ridge.estimate,
        "std. error": ridge.standard_error,
        f"{50 * (1 - level):g}%": ridge.lower,
        f"{50 * (1 + level):g}%": ridge.upper,
    }
    if len(plain):
        columns |= {plain_name: plain.estimate, "its std. error": plain.standard_error}
    clarity = (ridge.estimate / ridge.standard_error).abs().to_numpy()
    clearest = np.sort(np.argsort(-clarity)[:MOST_ROWS])

    method = ridge.method.iloc[0]
    said = f"Standard errors are {'cluster-robust' if method == 'cluster' else method}."
    if len(ridge) > MOST_ROWS:
        said += f" These {MOST_ROWS} are the most standard errors from zero; intervals_ has all."
    return [_shown(pd.DataFrame(columns).iloc[clearest]), said]


def _most_important(importance: pd.DataFrame) -> list[Part]:
    return [
        _shown(importance.set_index("column")[["importance"]][:MOST_ROWS]),
        "Importance is the standard deviation of a column's part. effects_ has each one's effect.",
    ]


def _largest(slopes: pd.Series) -> list[Part]:
    largest = slopes[slopes.abs().nlargest(MOST_ROWS).index]
    return [
        _shown(largest.to_frame("ridge")),
        f"These are the {MOST_ROWS} largest of coef_. At this width, only `ridgelab run` gives "
        "their intervals.",
    ]


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(number).rename(index=printable).rename_axis(None)
