"""The model page: what an analyst sends to a colleague. All of it is about the final model."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ridgelab.errors import NOTE, WARNING, warning
from ridgelab.numerics.collinearity import HIGH_VIF
from ridgelab.regression.families.family import Family
from ridgelab.regression.families.registry import family_named
from ridgelab.report import effect_charts, html, model_charts, model_tables, verdict
from ridgelab.report.answers import conditioning
from ridgelab.report.cautions import contradictions, main_warnings, one_row_decides
from ridgelab.report.drivers import of_driver, of_words, subject_in
from ridgelab.report.notes.sentences import sentence
from ridgelab.report.verdict import headline
from ridgelab.wording import Vocabulary, capitalised, digits_of, number, speaking
from ridgelab.workflow.tables import Tables, of_target

TEMPLATE = Path(__file__).with_name("model_page_assets") / "model.html"
MOST_TARGETS = 12

ENTANGLED = ". But it moves closely with other columns, so read their effects together"

MOST_SHARING_POINTS = 4
"""Beyond so many targets, each one's charts are not thinned further."""


class _OnThePage(Vocabulary):
    def table(self, name: str) -> str:
        return "“Where it errs”, below," if name == "residuals" else f"the run's table {name}"


ON_THE_PAGE = _OnThePage()

MEANINGS = {
    "Error (RMSE)": "the root of the mean squared miss, in the target's own units, to which large "
    "misses add the most",
    "Variance explained (R²)": "the share of the target's variance that it predicts: 0 is no "
    "better than the mean, and 1 is perfect",
    "Mean deviance": "the error that the fit minimises, for each row; lower is better",
    "Accuracy": "the share of the rows whose own class is the likeliest",
    "AUC": "the chance of ranking two rows of different classes rightly; 0.5 is guessing",
    "Median error": "the miss that half of the rows stay within, in the target's own units",
    "Dispersion": "how much the target varies around the predictions; for counts, 1 is pure chance",
}


class Tile(NamedTuple):
    """A score at the top of the page."""

    name: str
    value: str
    interval: str = ""
    baseline: str = ""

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
    examples: dict[str, Any] | None = None,
    has_rows: bool = False,
) -> str:
    """Write the page. `final` has the tables that the same rules make from all the rows.

    From `examples`, the page's script predicts a row. Unless it `has_rows`, the page
    names no row by its ID.
    """
    tables = tables | final | {"trained_choices": tables["lambda_choices"]}
    if not has_rows:
        tables["residuals"] = tables["residuals"].drop(columns="id", errors="ignore")
    study = tables["diagnosis"].iloc[0]
    family = family_named(study.family, **json.loads(study.parameters))
    names = tables["diagnosis"].target.tolist()
    shown = names[:MOST_TARGETS]
    targets = [
        _target(of_target(tables, name), family, place, len(shown), subject_in(tables, name))
        for place, name in enumerate(shown)
    ]

    overview = None
    if len(names) > 1 and not family.is_joint and len(scores := tables["scores"]):
        ridge = scores[scores.model == "ridge"].drop_duplicates("target")
        overview = model_tables.scores("targets", ridge)

    inflated = model_tables.inflated(tables["features"])
    said_first = contradictions(tables)
    worries = [
        each for each in _reworded(main_warnings(tables), has_rows) if each not in said_first
    ]
    if inflated.total and study.effects == "linear":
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
        examples=examples,
        study=study.to_dict(),
        family=family,
        introduction=data_notes.text[data_notes.code == "family"].tolist(),
        chosen=model_notes.text[is_on_the_model].tolist(),
        names=names,
        subjects=_subjects(data_notes) if family.is_joint else names,
        targets=targets,
        overview=overview,
        worries=worries,
        said_first=said_first,
        has_rows=has_rows,
        done_to_the_data=_done_to_the_data(data_notes),
        remarks=model_notes.text[(model_notes.level == NOTE) & ~is_on_the_model].tolist(),
        columns=model_tables.columns(columns[~untouched]),
        untouched=int(untouched.sum()),
        conditioning=list(conditioning(of_target(tables, names[0]))),
        inflated=inflated,
    )


def _reworded(notes: pd.DataFrame, has_rows: bool) -> Iterator[str]:
    """Word warnings for a reader who has only the page."""
    for code, text in zip(notes.code, notes.fields, strict=True):
        fields = json.loads(text)
        if "id" in fields and not has_rows:
            fields["id"] = None
        with speaking(ON_THE_PAGE):
            worded = sentence(warning(code, **fields))
        yield worded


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


def _target(
    tables: Tables, family: Family, place: int, sharing: int, subject: str
) -> dict[str, Any]:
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
    recipe = model_tables.SameModel(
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
    if len(tables["effects"]):
        ranking = tables["importance"]
        effects = list(effect_charts.effects(tables["effects"], ranking, scale, sharing, subject))
    return parts | {
        "name": study.target,
        "importance": effect_charts.importance(tables["importance"], unit),
        "effects": effects,
        "drivers": list(_drivers(tables, subject)),
        "listed_effects": model_tables.listed_effects(
            tables["effects"], tables["importance"], scale.is_factor, html.MOST_ROWS // sharing
        ),
        "scale": scale,
        "terms": model_tables.terms(terms),
        "headline": _headline(scores, judged=not one_row_decides(tables, study.target)),
        "lam": lam,
        "trained_lam": verdict.selected_of(tables["trained_choices"])["lambda"],
        "penalty": verdict.chosen_penalty(choices),
        "good_penalties": list(verdict.good_penalties(choices)),
        "penalty_elsewhere": list(verdict.penalty_elsewhere(choices, family.other_tools)),
        "scores": model_tables.scores("scores", scores),
        "thresholds": model_tables.thresholds(tables["thresholds"]),
        "unit": unit,
        "errors": tables["intervals"].method.iloc[0],
        "plots": model_charts.errors(
            tables["residuals"], tables["confusion"], family, most_points, is_log
        ),
        "worst": model_tables.worst_rows(
            tables["residuals"], tables["confusion"].predicted[:2].tolist()
        ),
        "python": None if is_ours_alone else model_tables.in_scikit_learn(recipe),
        "r": None if is_ours_alone else model_tables.in_glmnet(recipe),
    }


def _drivers(tables: Tables, subject: str) -> Iterator[tuple[str, str]]:
    """Yield the most important columns, each with what it does."""
    features = tables["features"]
    entangled = set(features.feature[features.vif > HIGH_VIF])
    effects = tables["effects"]
    for driver in tables["drivers"].itertuples():
        text = of_driver(driver, subject) or of_words(
            effects[effects.column == driver.column], subject
        )
        yield driver.column, text + ENTANGLED * bool(text and driver.column in entangled)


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
        return effect_charts.Scale(f"the weight of {name!r}", is_factor=True)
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
    ratio = "factor" if is_log or family.words.factor or family.is_joint else ""
    ratio = "odds ratio" if family.has_classes and not family.is_joint else ratio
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


def _headline(scores: pd.DataFrame, judged: bool) -> dict[str, Any] | None:
    """Say how well the model predicts, if there were enough rows to score it."""
    if scores.empty:
        return None
    first = headline(scores)
    ridge = first.iloc[0]
    tiles = _tiles(first)
    return {
        "tiles": tiles,
        "scored_by": verdict.scored_by(ridge),
        "level": f"{100 * ridge.level:g}%" if tiles[0].interval else "",
        "compared": list(verdict.beside_the_baseline(first, judged)),
        "unpenalised": list(verdict.compared(first[first.model != "mean"], judged)),
        "has_test_rows": "test" in set(scores.scored_on),
    }


def _tiles(scores: pd.DataFrame) -> list[Tile]:
    ridge = scores.iloc[0]

    def tile(name: str, column: str, digits: int = 3, baseline: str = "") -> Tile:
        interval = verdict.interval_of(ridge, column, digits) if f"{column}_lower" in ridge else ""
        return Tile(name, number(ridge[column], digits), interval, baseline)

    if ridge.measure == "rmse":
        explained = tile("Variance explained (R²)", "r2", digits_of(ridge.r2))
        return [tile("Error (RMSE)", "rmse", digits=4), explained]
    tiles = [tile("Mean deviance", "deviance", digits=4)]
    if pd.notna(ridge.get("accuracy")):
        guessed = f"commonest class: {number(verdict.guessed_accuracy(scores), 3)}"
        tiles.append(tile("Accuracy", "accuracy", baseline=guessed))
    others = (each for each in ("auc", "median_error", "dispersion") if pd.notna(ridge.get(each)))
    return tiles + [tile(capitalised(verdict.MEASURES[each][1]), each) for each in others]
