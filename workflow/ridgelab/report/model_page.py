"""The model page: what an analyst sends to a colleague. All of it is about the final model."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridgelab.engine.tables import Tables
from ridgelab.families.family import Family
from ridgelab.families.registry import family_named
from ridgelab.notes import NOTE, WARNING, warning
from ridgelab.numerics.linear.collinearity import HIGH_VIF
from ridgelab.report import effect_charts, html, model_charts, model_tables, recipes, verdict
from ridgelab.report.answers import conditioning
from ridgelab.report.cautions import main_warnings
from ridgelab.report.comparison import headline
from ridgelab.report.drivers import drivers
from ridgelab.report.fit_checks import one_row_decides
from ridgelab.report.notes.sentences import sentence
from ridgelab.ridge.targets import of_target
from ridgelab.vocabulary import Vocabulary, speaking
from ridgelab.wording import capitalised, digits_of, number

TEMPLATE = Path(__file__).with_name("model_page_assets") / "model.html"
MOST_TARGETS = 12

MOST_SHARING_POINTS = 4
"""Beyond so many targets, each one's charts are not thinned further."""


class _OnThePage(Vocabulary):
    def table(self, name: str) -> str:
        return "“Where it errs”, below," if name == "residuals" else f"the run's table {name}"


ON_THE_PAGE = _OnThePage()

MEANINGS = {
    "Typical error (RMSE)": "the size of a usual miss, in the target's own units",
    "Variance explained (R²)": "the share of the target's variance, in its own units: 0 is no "
    "better than the mean, and 1 is perfect",
    "Mean deviance": "the error that the fit minimises, for each row; lower is better",
    "Log loss": "half the deviance; 0 is certain and right",
    "Accuracy": "the share of the rows whose own class is the likeliest",
    "Brier score": "the mean squared error of the probabilities",
    "AUC": "the chance of ranking two rows of different classes rightly; 0.5 is guessing",
    "Dispersion": "the target's variance, over what the family gives it at 1",
    "Calibration slope": "1 if the predictions are as bold as they should be, and less if bolder",
}


class Tile(NamedTuple):
    """A score at the top of the page."""

    name: str
    value: str
    interval: str = ""

    @property
    def meaning(self) -> str:
        """What it measures, in plain words."""
        return MEANINGS.get(self.name, "")


def render(
    about: dict[str, Any],
    source: str,
    tables: Tables,
    final: Tables,
    command: str = "",
    examples: str = "null",
) -> str:
    """Write the page. `final` has the tables that the same rules make from all the rows.

    `examples` is JSON, from which the page's script predicts some rows.
    """
    tables = tables | final | {"trained_choices": tables["lambda_choices"]}
    study = tables["diagnosis"].iloc[0]
    family = family_named(study.family, **json.loads(study.parameters))
    names = tables["diagnosis"].target.tolist()
    shown = names[:MOST_TARGETS]
    targets = [
        _target(of_target(tables, name), family, place, sharing=len(shown))
        for place, name in enumerate(shown)
    ]

    overview = None
    if len(names) > 1 and not family.is_joint and len(scores := tables["scores"]):
        ridge = scores[scores.model == "ridge"].drop_duplicates("target")
        overview = model_tables.scores("targets", ridge, family)

    inflated = model_tables.inflated(tables["features"])
    worries = _reworded(main_warnings(tables))
    if inflated.total:
        note = warning("inflated_features", count=inflated.total, total=len(tables["features"]))
        worries.append(sentence(note))

    data_notes = tables["data_notes"]
    model_notes = tables["model_notes"]
    is_on_the_model = model_notes.code.isin(verdict.ON_THE_MODEL)
    columns = tables["columns"]
    untouched = (columns.what == "") & (columns.role == "predictor")
    return html.render(
        TEMPLATE,
        about,
        source=source,
        command=command,
        examples=json.loads(examples),
        study=study.to_dict(),
        family=family,
        introduction=data_notes.text[data_notes.code == "family"].tolist(),
        chosen=model_notes.text[is_on_the_model].tolist(),
        names=names,
        subjects=_subjects(data_notes) if family.is_joint else names,
        targets=targets,
        overview=overview,
        worries=worries,
        done_to_the_data=_done_to_the_data(data_notes),
        remarks=model_notes.text[(model_notes.level == NOTE) & ~is_on_the_model].tolist(),
        columns=model_tables.columns(columns[~untouched]),
        untouched=int(untouched.sum()),
        conditioning=list(conditioning(of_target(tables, names[0]))),
        inflated=inflated,
    )


def _reworded(notes: pd.DataFrame) -> list[str]:
    """Word notes for a reader who has only the page."""
    with speaking(ON_THE_PAGE):
        pairs = zip(notes.code, notes.fields, strict=True)
        return [sentence(warning(code, **json.loads(fields))) for code, fields in pairs]


def _subjects(notes: pd.DataFrame) -> list[str]:
    """Name the one column whose classes are the targets."""
    return [json.loads(fields)["target"] for fields in notes.fields[notes.code == "family"]]


def _done_to_the_data(notes: pd.DataFrame) -> list[str]:
    """Pick the notes on how the table was changed, starting with those that are also warnings."""
    codes = notes.code
    changes = codes.isin(["rows_dropped", "gaps_filled"]) | codes.str.startswith("left_out")
    warned = notes[(notes.level == WARNING) & changes]
    noted = notes[(notes.level == NOTE) & ~codes.isin(["family", "random_split"])]
    return [*warned.text, *noted.text]


def _target(tables: Tables, family: Family, place: int, sharing: int) -> dict[str, Any]:
    """Gather one target's parts of the page. Targets share the room that one would have."""
    study = tables["diagnosis"].iloc[0]
    choices = tables["lambda_choices"]
    chosen = verdict.selected_of(choices)
    lam = float(chosen["lambda"])
    is_log = study["transform"] == "log"
    unit = "the logarithm of the target" if is_log else family.words.scale
    terms = tables["terms"]
    scores = tables["scores"].drop(columns="target", errors="ignore")
    most_points = model_charts.MOST_POINTS // min(sharing, MOST_SHARING_POINTS)
    recipe = recipes.Recipe(
        family=family,
        lam=lam,
        intercept=bool(study.intercept),
        features=int(study.fitted_features),
        target=place,
        unpenalised=np.flatnonzero(~terms.penalized.repeat(terms.features)).tolist(),
    )
    is_ours_alone = study.is_sparse or study.has_operator
    parts = _of_a_line(tables, family, unit, sharing) if study.effects == "linear" else {}
    scale = _scale(tables, family)
    effects = []
    leading = []
    if len(tables.get("effects", ())):
        entangled = set(tables["features"].feature[tables["features"].vif > HIGH_VIF])
        leading = list(drivers(tables["effects"], tables["importance"], scale, entangled))
        effects = list(
            effect_charts.effects(tables["effects"], tables["importance"], scale, sharing)
        )
    return parts | {
        "name": study.target,
        "importance": effect_charts.importance(tables["importance"], unit),
        "effects": effects,
        "drivers": leading,
        "scale": scale,
        "terms": model_tables.terms(terms),
        "headline": _headline(
            scores, not tables["confusion"].empty, judged=not one_row_decides(tables, study.target)
        ),
        "lam": lam,
        "trained_lam": verdict.selected_of(tables["trained_choices"])["lambda"],
        "penalty": verdict.chosen_penalty(choices),
        "good_penalties": list(verdict.good_penalties(choices)),
        "penalty_elsewhere": list(verdict.penalty_elsewhere(choices, family.other_tools)),
        "scores": model_tables.scores("scores", scores, family),
        "unit": unit,
        "errors": tables["intervals"].method.iloc[0],
        "plots": model_charts.errors(
            tables["residuals"], tables["confusion"], family, most_points, is_log
        ),
        "worst": model_tables.worst_rows(
            tables["residuals"], tables["confusion"].predicted[:2].tolist()
        ),
        "python": None if is_ours_alone else recipes.in_scikit_learn(recipe),
        "r": None if is_ours_alone else recipes.in_glmnet(recipe),
    }


def _scale(tables: Tables, family: Family) -> effect_charts.Scale:
    """Name what effects move, by the names of the target and of its classes."""
    study = tables["diagnosis"].iloc[0]
    classes = tables["confusion"].predicted
    if family.is_joint:
        name = next(
            name
            for name in sorted(classes, key=len, reverse=True)
            if study.target.endswith(f"={name}")
        )
        return effect_charts.Scale(f"the odds of {name!r}", is_factor=True)
    if family.has_classes:
        name = repr(classes.iloc[1]) if len(classes) else study.target
        return effect_charts.Scale(f"the odds of {name}", is_factor=True)
    is_rate = (tables["columns"].role == "exposure").any()
    subject = f"the rate of {study.target}" if is_rate else study.target
    return effect_charts.Scale(subject, study["transform"] == "log" or bool(family.words.factor))


def _of_a_line(tables: Tables, family: Family, unit: str, sharing: int) -> dict[str, Any]:
    """Gather the parts that need one penalty, and coefficients that can be read one by one."""
    choices = tables["lambda_choices"]
    chosen = verdict.selected_of(choices)
    path = tables["lambda_path"]
    is_log = tables["diagnosis"]["transform"].iloc[0] == "log"
    ratio = (
        "odds ratio" if family.has_classes else "factor" if is_log or family.words.factor else ""
    )
    estimates = model_tables.effects(tables["intervals"], tables["features"])
    return {
        "largest": model_charts.coefficients(estimates, unit),
        "paths": model_charts.paths(
            tables["ridge_trace"], estimates, path, float(chosen["lambda"])
        ),
        "coefficients": model_tables.coefficients(
            estimates, family, html.MOST_ROWS // sharing, ratio
        ),
        "curve": model_charts.penalty(path, chosen, is_log),
        "criteria": model_tables.criteria(choices),
    }


def _headline(scores: pd.DataFrame, has_classes: bool, judged: bool) -> dict[str, Any] | None:
    """Say how well the model predicts, if there were enough rows to score it."""
    if scores.empty:
        return None
    first = headline(scores)
    ridge = first.iloc[0]
    tiles = _tiles(ridge, has_classes)
    return {
        "tiles": tiles,
        "scored_by": verdict.scored_by(ridge),
        "level": f"{100 * ridge.level:g}%" if tiles[0].interval else "",
        "compared": list(verdict.compared(first, judged)),
        "on_test_rows": list(verdict.of_test_rows(scores)),
    }


def _tiles(ridge: pd.Series, has_classes: bool) -> list[Tile]:
    def with_interval(name: str, column: str, digits: int = 4, factor: float = 1) -> Tile:
        value = number(factor * ridge[column], digits)
        return Tile(name, value, verdict.interval_of(ridge, column, digits, factor))

    if "deviance" not in ridge:
        return [
            with_interval("Typical error (RMSE)", "rmse"),
            with_interval("Variance explained (R²)", "r2", digits=digits_of(ridge.r2)),
        ]
    tiles = [with_interval("Mean deviance", "deviance")]
    for column, (_, name) in verdict.MEASURES.items():
        if pd.isna(ridge.get(column)):
            continue
        is_half_the_deviance = column == "log_loss" and "log_loss_lower" not in ridge
        if is_half_the_deviance and has_classes:
            tiles.append(with_interval(capitalised(name), "deviance", factor=0.5))
        elif f"{column}_lower" in ridge:
            tiles.append(with_interval(capitalised(name), column, digits=3))
        else:
            tiles.append(Tile(capitalised(name), number(ridge[column], 3)))
    return tiles
