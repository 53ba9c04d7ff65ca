"""The answers, in sentences. Each is given only if the run has the tables for it."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from ridgelab.report.advice import of_grid, of_tuning
from ridgelab.report.verdict import in_brief, of_penalty, of_scores
from ridgelab.ridge.targets import of_first
from ridgelab.wording import number

Tables = Mapping[str, pd.DataFrame]

SEVERITY = (
    (1e4, "Severely ill-conditioned"),
    (900, "Ill-conditioned"),
    (100, "Mildly ill-conditioned"),
)
"""By the condition number of the standardised XᵀX: Belsley's indices 100, 30 and 10, squared."""
MOST_TARGETS = 3


def answers(tables: Tables) -> dict[str, list[str]]:
    """Return each question's sentences, the answer first."""
    every, tables = tables, of_first(tables)
    questions = {
        "How ill-conditioned is it?": conditioning(tables) if "diagnosis" in tables else (),
        "Which λ?": _penalty(tables) if {"lambda_choices", "model_scores"} <= set(tables) else (),
        "How well does it predict?": _predictions(every)
        if {"scores", "model_notes"} <= set(tables)
        else (),
        "Which line search?": of_tuning(tables) if {"tuned", "objective"} <= set(tables) else (),
        "Which (α, β)?": of_grid(tables) if "descent" in tables else (),
    }
    return {
        question: said for question, sentences in questions.items() if (said := list(sentences))
    }


def description(tables: Tables) -> str:
    """Say what was fitted, and how the file was read."""
    study, notes = tables["diagnosis"].iloc[0], tables["data_notes"]
    fitted = (
        f"{study.n_train:,} training rows, {study.n_test:,} test rows and {study.p:,} features, "
        f"{'' if study.standardized else 'not '}standardised, "
        f"with {'an' if study.intercept else 'no'} intercept."
    )
    if len(targets := tables["diagnosis"].target) > 1:
        fitted += f" λ, figures and descent are for {targets[0]!r}, of {len(targets):,} targets."
    return " ".join([fitted, *notes.text[notes.level == "note"]])


def conditioning(tables: Tables) -> Iterator[str]:
    study = tables["diagnosis"].iloc[0]
    grade, as_fitted = (
        next((name for at, name in SEVERITY if condition >= at), "Well-conditioned")
        for condition in (study.cond_gram_scaled, study.cond_gram)
    )
    if study["rank"] < study.p:
        yield f"Singular: the rank is {study['rank']:,} for {study.p:,} features."
    elif study.standardized and grade != as_fitted:
        # The loss's curvature and unpenalised columns can also part the two.
        plain = study.family == "gaussian" and "features" in tables
        why = ", with dummies unscaled" if plain and tables["features"].penalized.all() else ""
        yield (
            f"{grade}: cond(XᵀX) is {number(study.cond_gram_scaled)} with every feature "
            f"standardised, and {number(study.cond_gram)} as fitted{why}."
        )
    elif study.standardized:
        yield (
            f"{grade}: cond(XᵀX) is {number(study.cond_gram)} after standardising, and "
            f"{number(study.cond_gram_raw)} before."
        )
    else:
        yield (
            f"{grade}: cond(XᵀX) is {number(study.cond_gram)}, and would be "
            f"{number(study.cond_gram_scaled)} after standardising."
        )
    if study.family != "gaussian":
        yield "That is with each row weighted by the loss's curvature at the fit."
    yield from re.split(r"(?<=dependent\.) ", study.summary)
    yield f"At the selected λ, the condition number is {number(study.cond_gram_ridge)}."


def _penalty(tables: Tables) -> Iterator[str]:
    choices = tables["lambda_choices"].set_index("criterion")
    selected = choices[choices.selected].iloc[0]
    yield from of_penalty(tables["lambda_choices"])
    if {"features", "model"} <= set(tables):
        truth = tables["features"].set_index("feature").true_weight
        if truth.notna().all() and truth.any():
            errors = tables["model"].set_index("feature").ridge[truth.index] - truth
            share = np.linalg.norm(errors) / np.linalg.norm(truth)
            yield f"At the selected λ, ‖w − w_true‖ is {number(100 * share, 3)}% of ‖w_true‖."
    scale = " in the logarithm" * (tables["diagnosis"]["transform"].iloc[0] == "log")
    ridge, plain = (scores := tables["model_scores"]).test_mse.iloc[[0, -1]]
    if "test_deviance" in scores:
        if pd.notna(held := scores.test_deviance.iloc[0]):
            chose = selected.name == "test_deviance"
            part = (
                "optimistic, since they chose λ" if chose else "honest, since they did not choose λ"
            )
            yield f"The test rows' mean deviance is {number(held)}, which is {part}."
    elif not np.isnan(ridge):
        lost = ", so least squares wins on this split" * bool(plain < ridge * (1 - 1e-4))
        yield f"Test MSE is {number(ridge)}, against {number(plain)} for least squares{lost}."
        test, honest = choices.loc["test_mse"], choices.loc["loo"]
        if selected.name == "test_mse":
            yield (
                "That is optimistic, since the test rows chose λ. Leave-one-out, which never sees "
                f"them, picks {number(honest['lambda'])} and scores "
                f"{number(honest.test_mse)}{scale}."
            )
        else:
            yield (
                "The test rows played no part in the choice. Tuned on them, λ would be "
                f"{number(test['lambda'])}, with an optimistic MSE of {number(test.value)}{scale}."
            )


def _predictions(tables: Tables) -> Iterator[str]:
    scores, notes = tables["scores"], tables["model_notes"]
    if "target" in scores:
        each = [rows for _, rows in scores.groupby("target", sort=False)]
        for rows in each[:MOST_TARGETS]:
            yield f"For {rows.target.iloc[0]!r}: {in_brief(rows)}"
        yield from [f"The table scores has all {len(each):,} targets."] * (len(each) > MOST_TARGETS)
    else:
        yield from of_scores(scores)
    yield from notes.text[notes.level == "note"]
