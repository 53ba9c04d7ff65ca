"""Find what is worth a warning in the tables of the ridge fit. `notes/study.py` has the words."""

import json
from collections.abc import Iterator

import pandas as pd

from ridgelab.engine.tables import Tables
from ridgelab.notes import Note, warning
from ridgelab.report.comparison import Comparison, comparisons, each_target, headline
from ridgelab.report.verdict import selected_of
from ridgelab.ridge.targets import of_first

MOST_ON_SCORES = 3
MOST_LAMBDAS = 8

NEGLIGIBLE = 0.001
"""A smaller gain on the mean is none. The shortcuts of cross-validation can make that much."""

UNDERSMOOTHED = 1000
"""The ratio to the discrepancy principle's λ from which a chosen λ is suspiciously small."""


def check(every: Tables) -> Iterator[Note]:
    """Yield the warnings on each target's scores, and on the first target's λ and features."""
    tables = of_first(every)
    on_scores = list(_on_scores(every))
    yield from on_scores[:MOST_ON_SCORES]

    if "lambda_choices" in tables:
        choices = tables["lambda_choices"]
        if not _explains_the_edge(tables, on_scores):
            yield from _selected_at_edge(tables)
        yield from _others_at_edge(choices)
        yield from _undersmoothed(choices)
    if "diagnosis" in tables:
        study = tables["diagnosis"].iloc[0]
        if study["rank"] < study.p:
            yield warning("rank_deficient", family=study.family)
    if "ridge_fits" in tables:
        yield from _without_minimum(tables["ridge_fits"])


def one_row_decides(tables: Tables, target: str | None) -> bool:
    """Say whether one row makes a target's score, which then shows nothing of the model.

    None stands for a lone target.
    """
    return _has_note(tables, "model_notes", "one_row_makes_the_score", target)


def _has_note(tables: Tables, table: str, code: str, target: str | None) -> bool:
    if table not in tables:
        return False
    notes = tables[table]
    about = [json.loads(fields)["target"] for fields in notes.fields[notes.code == code]]
    return target in about if target else bool(about)


def _on_scores(tables: Tables) -> Iterator[Note]:
    if "scores" not in tables:
        return
    for target, scores in each_target(tables["scores"]):
        if one_row_decides(tables, target):
            continue
        for comparison in comparisons(headline(scores)):
            if comparison.matters and comparison.is_beyond_noise:
                if not comparison.ridge_wins:
                    yield warning("ridge_is_beaten", target=target, rival=comparison.rival)
            elif comparison.model == "mean":
                yield from _near_the_mean(comparison, target)


def _near_the_mean(mean: Comparison, target: str | None) -> Iterator[Note]:
    """Say what is known, where ridge is neither clearly better than the mean nor clearly worse."""
    if not mean.baseline:  # a constant target has a warning of its own
        return
    gains = mean.ridge_wins and mean.gain > NEGLIGIBLE
    if gains and mean.matters:
        if mean.has_interval and not mean.ridge_wins_by_far:
            yield warning("doubtful_gain", target=target, gain=mean.gain)
    elif gains and (mean.is_beyond_noise or not mean.has_interval):
        yield warning("slight_gain", target=target, gain=mean.gain)
    elif mean.has_interval:
        yield warning("nothing_predicts", target=target)
    else:
        yield warning("no_gain_on_the_mean", target=target)


def _explains_the_edge(tables: Tables, on_scores: list[Note]) -> bool:
    """Say whether another warning already gives the cause of a λ at that edge of the search."""
    selected = selected_of(tables["lambda_choices"])
    target = selected.get("target")
    if not _is_largest(tables):
        return _has_note(tables, "data_notes", "leak", target)
    return warning("nothing_predicts", target=target) in on_scores[:MOST_ON_SCORES]


def _is_largest(tables: Tables) -> bool:
    """Tell the edges of the search apart: at the upper one, no penalised feature has a say."""
    return bool(selected_of(tables["lambda_choices"]).df < _unpenalised(tables) + 0.5)


def _unpenalised(tables: Tables) -> int:
    return int((~tables["features"].penalized).sum()) if "features" in tables else 0


def _selected_at_edge(tables: Tables) -> Iterator[Note]:
    selected = selected_of(tables["lambda_choices"])
    if selected.at_edge:
        yield warning(
            "lambda_at_edge",
            lam=float(selected["lambda"]),
            criterion=selected.criterion,
            is_largest=_is_largest(tables),
            unpenalised=_unpenalised(tables),
        )


def _others_at_edge(choices: pd.DataFrame) -> Iterator[Note]:
    if criteria := choices.criterion[choices.at_edge & ~choices.selected].tolist():
        yield warning("other_criteria_at_edge", criteria=criteria)


def _undersmoothed(choices: pd.DataFrame) -> Iterator[Note]:
    selected = selected_of(choices)
    by_discrepancy = choices.set_index("criterion")["lambda"].get("discrepancy", 0)
    if selected.criterion in ("loo", "gcv") and by_discrepancy > UNDERSMOOTHED * selected["lambda"]:
        yield warning("undersmoothed", by_discrepancy=float(by_discrepancy))


def _without_minimum(fits: pd.DataFrame) -> Iterator[Note]:
    lambdas = fits["lambda"][~fits.is_minimum]
    if "deviance" in fits:  # separation has a warning of its own
        lambdas = lambdas[lambdas != 0]
    if len(lambdas):
        yield warning("no_minimum", lambdas=lambdas.head(MOST_LAMBDAS).tolist())
