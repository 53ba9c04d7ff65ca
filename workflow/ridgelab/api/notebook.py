"""What a notebook shows of a model: its score and its main effects, in words and in a figure."""

import math
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from ridgelab.design.terms.remainder import Remainder
from ridgelab.errors import InputError, suggest
from ridgelab.regression.saved import Saved
from ridgelab.report.drivers import of_driver, subject_of
from ridgelab.report.effect_charts import Scale
from ridgelab.report.notes.model import remainder
from ridgelab.use.shapes import Shape, shapes
from ridgelab.wording import distinct, joined, number, short

MOST_PANELS = 9
MOST_LEVELS = 20
ACROSS = 3

MEASURES = {
    "rmse": "RMSE",
    "r2": "R²",
    "median_error": "median error",
    "deviance": "mean deviance",
    "log_loss": "log loss",
    "accuracy": "accuracy",
    "auc": "AUC",
}


def own_effects(saved: Saved) -> pd.DataFrame:
    """Return the first target's effects of single columns, laid out as the table `effects` is."""
    singles = [shape for shape in shapes(saved) if len(shape.places) == 1]
    return pd.concat([_effects_of(shape) for shape in singles], ignore_index=True)


def _effects_of(shape: Shape) -> pd.DataFrame:
    column = shape.saved.columns[shape.places[0]]
    (marginal,) = shape.marginals
    points, shares = np.array(marginal.points), np.array(marginal.shares)
    if column.levels:
        points, shares = points[points >= 0], shares[points >= 0]
    return pd.DataFrame(
        {
            "column": column.name,
            "part": column.part or None,
            "value": np.nan if column.levels else points,
            "level": [column.levels[int(at)] for at in points] if column.levels else None,
            "effect": (shape.without_codes() if shape.codes else shape).at(points)[0],
            "rows": shares * shape.saved.about.get("rows", 1),
            "column_2": None,
        }
    )


def _scale(saved: Saved) -> Scale:
    classes = saved.about.get("classes")
    if saved.family.is_joint:
        return Scale(f"the weight of {saved.about['classes'][0]!r}", is_factor=True)
    if classes:
        return Scale(f"the odds of {classes[1]!r}", is_factor=True)
    is_factor = bool(saved.about.get("log") or saved.family.words.factor)
    return Scale(saved.target_columns[0], is_factor)


def as_html(saved: Saved) -> str:
    """Say what a model predicts, how well, and by which columns."""
    opening = f"{saved.family.words.title} regression of {saved.target_columns[0]!r}"
    if others := len(saved.target_columns) - 1:
        opening += f", the first of {others + 1:,} targets"
    parts = [f"<p><b>{escape(opening)}</b></p>"]
    for expected in saved.training.expected[:1]:
        known = expected.measures
        if saved.family.is_robust:  # whose other measures are those of the wild rows
            known = {name: own for name, own in known.items() if name == "median_error"}
        scores = [
            f"{text} {number(known[name], 3)}" for name, text in MEASURES.items() if name in known
        ]
        parts += (
            [f"<p>On rows that it had not seen: {escape(joined(scores))}.</p>"] if scores else []
        )
    if drivers := [own for own in saved.training.drivers if own.target == saved.targets[0]["name"]]:
        classes = saved.about.get("classes")
        wanted = classes[0 if saved.family.is_joint else 1] if classes else None
        subject = subject_of(saved.target_columns[0], wanted, bool(saved.about.get("exposure")))
        texts = ((own.column, of_driver(own, subject)) for own in drivers)
        items = (
            f"<li><b>{escape(name)}</b>{escape(text and ': ' + text)}.</li>" for name, text in texts
        )
        parts.append(
            f"<p>What matters most, on average over its rows:</p><ol>{''.join(items)}</ol>"
        )
    for term in saved.terms:
        if isinstance(term, Remainder):
            parts.append(f"<p>{escape(remainder(term.share, term.drivers, term.df))}</p>")
    return "\n".join(parts)


def plot(saved: Saved, column: str | None, with_intervals: pd.DataFrame | None = None) -> Any:
    """Draw one column's effect, or those of the most important, and return the figure.

    An estimator that has the table `effects` gives it, `with_intervals`.
    """
    from matplotlib import pyplot, style

    from ridgelab.report.figures.charts import theme

    effects = own_effects(saved) if with_intervals is None else with_intervals
    if "target" in effects:
        effects = effects[effects.target == effects.target.iloc[0]]
    effects = effects[effects.column_2.isna()].fillna({"part": ""})
    names = effects.column.unique().tolist()
    if column is not None and column not in names:
        raise InputError(f"The model has no effect of {column!r}.{suggest(str(column), names)}")
    wanted = effects if column is None else effects[effects.column == column]
    panels = [own for _, own in wanted.groupby(["column", "part"], sort=False)]
    panels = sorted(panels, key=lambda own: -(own.rows @ own.effect**2))[:MOST_PANELS]
    across = min(len(panels), ACROSS)
    down = math.ceil(len(panels) / across)
    with style.context(theme()):
        figure = pyplot.figure(figsize=(0.6 + 3.6 * across, 3 * down), layout="constrained")
        for place, own in enumerate(panels):
            _draw(figure.add_subplot(down, across, place + 1), own, _scale(saved))
    pyplot.close(figure)  # or a notebook would show it twice
    return figure


def _draw(axes: Any, rows: pd.DataFrame, scale: Scale) -> None:
    import seaborn as sns

    ends = [name for name in ("effect", "lower", "upper") if name in rows]
    rows = rows.assign(**np.exp(rows[ends])) if scale.is_factor else rows
    title = " ".join(
        filter(None, [rows.column.iloc[0], rows.part.iloc[0] and f"({rows.part.iloc[0]})"])
    )
    axes.set_title(short(title, 40))
    label = f"{'factor' if scale.is_factor else 'effect'} on {short(scale.subject, 26)}"
    if rows.value.nunique() > 2:
        rows = rows.dropna(subset="value")
        sns.lineplot(rows, x="value", y="effect", ax=axes)
        if "lower" in rows:
            axes.fill_between(rows.value, rows.lower, rows.upper, alpha=0.2, lw=0)
        axes.axhline(int(scale.is_factor), color="0.4", lw=0.8, ls=":")
        axes.set(xlabel="", ylabel=label)
        axes.locator_params("x", nbins=4)
        return
    rows = rows.nlargest(MOST_LEVELS, "rows").sort_values("effect")
    levels = distinct(rows.level.fillna(rows.value.map(number)))
    sns.scatterplot(x=rows.effect.to_numpy(), y=range(len(rows)), ax=axes)
    if "lower" in rows:
        axes.hlines(range(len(rows)), rows.lower, rows.upper)
    axes.axvline(int(scale.is_factor), color="0.4", lw=0.8, ls=":")
    axes.set_yticks(range(len(rows)), levels)
    axes.set(xlabel=label, ylim=(-0.7, len(rows) - 0.3))
