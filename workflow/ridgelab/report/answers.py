"""The answers, in sentences. Each is given only if the run has the tables for it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ridgelab.errors import NOTE
from ridgelab.regression.families.registry import family_named
from ridgelab.regression.solvers.solver import LIKELIHOOD
from ridgelab.report.advice import of_grid, of_sweep, of_tuning
from ridgelab.report.cautions import contradictions, one_row_decides
from ridgelab.report.suite_words import of_suite
from ridgelab.report.verdict import (
    SAME,
    each_target,
    has_own_penalties,
    in_brief,
    of_penalty,
    of_scores,
    selected_of,
)
from ridgelab.wording import counted, number
from ridgelab.workflow.tables import Tables, of_first

SEVERITY = (
    (1e4, "Severely ill-conditioned"),
    (900, "Ill-conditioned"),
    (100, "Mildly ill-conditioned"),
)
"""By the condition number of the standardised XᵀX: Belsley's indices 100, 30 and 10, squared."""

MOST_TARGETS = 3


def answers(tables: Tables) -> dict[str, list[str]]:
    """Return each question's sentences, the answer first."""
    first = of_first(tables)
    found = {}
    if "sweep_descent" in tables:
        found["What was swept?"] = [of_sweep(tables["sweep_descent"])]
    if "diagnosis" in tables:
        found["How ill-conditioned is it?"] = list(conditioning(first))
    if "lambda_choices" in tables and "model_scores" in tables:
        found["Which λ?"] = list(_penalty(first))
    if "scores" in tables and "model_notes" in tables:
        found["How well does it predict?"] = list(_predictions(tables))
    if "tuned" in tables and "objective" in tables:
        found["Which line search?"] = list(of_tuning(first))
    if "suite_ranking" in tables:
        found["Which method, over the suite?"] = list(of_suite(tables["suite_ranking"]))
    if "descent" in tables:
        found["Which (α, β)?"] = list(of_grid(first))
    if "reproduction" in tables and tables["reproduction"].agrees.notna().any():
        found["Is the article reproduced?"] = [of_reproduction(tables["reproduction"])]
    return {question: sentences for question, sentences in found.items() if sentences}


def description(tables: Tables) -> str:
    """Say what was fitted, and how the file was read."""
    study = tables["diagnosis"].iloc[0]
    scaling = "standardised" if study.standardized else "not standardised"
    intercept = "an intercept" if study.intercept else "no intercept"
    said = [
        f"{study.n_train:,} training rows, {study.n_test:,} test rows and {study.p:,} features, "
        f"{scaling}, with {intercept}."
    ]
    if (targets := len(tables["diagnosis"])) > 1:
        said.append(f"λ, figures and descent are for {study.target!r}, of {targets:,} targets.")
    notes = tables["data_notes"]
    return " ".join([*said, *notes.text[notes.level == NOTE]])


def conditioning(tables: Tables) -> Iterator[str]:
    """Grade the features' conditioning, and then name the columns that cause it."""
    study = tables["diagnosis"].iloc[0]
    if pd.isna(study.cond_gram_scaled):
        yield "Not measured, since that needs a spectrum, and sparse features are not decomposed."
        return
    if study.is_sparse:
        yield f"{_graded(tables)} That leaves out the sparse terms, which are not decomposed."
        yield study.summary
        return
    yield _graded(tables)
    if not family_named(study.family).is_quadratic and study.effects == "linear":
        yield "That is with each row weighted by the loss's curvature at the fit."
    yield study.summary
    yield f"At the selected λ, the condition number is {number(study.cond_gram_ridge)}."


def _grade(condition: float) -> str:
    return next((name for least, name in SEVERITY if condition >= least), "Well-conditioned")


def _graded(tables: Tables) -> str:
    """Put the grade beside the condition number that earned it."""
    study = tables["diagnosis"].iloc[0]
    if study["rank"] < study.p:
        return f"Singular: the rank is {study['rank']:,} for {study.p:,} features."

    grade = _grade(study.cond_gram_scaled)
    scaled = number(study.cond_gram_scaled)
    fitted = number(study.cond_gram)
    if not study.standardized:
        return f"{grade}: cond(XᵀX) is {fitted}, and would be {scaled} after standardising."
    if grade == _grade(study.cond_gram):
        raw = number(study.cond_gram_raw)
        return f"{grade}: cond(XᵀX) is {fitted} after standardising, and {raw} before."

    # The loss's curvature and unpenalised columns can also part the two.
    all_penalised = "features" in tables and tables["features"].penalized.all()
    why = ""
    if all_penalised and family_named(study.family).is_quadratic:
        why = ", with dummies unscaled"
    return (
        f"{grade}: cond(XᵀX) is {scaled} with every feature standardised, and {fitted} as "
        f"fitted{why}."
    )


def _penalty(tables: Tables) -> Iterator[str]:
    family = family_named(tables["diagnosis"].family.iloc[0])
    chosen, *others = of_penalty(tables["lambda_choices"], family.other_tools)
    trained = selected_of(tables["lambda_choices"])["lambda"]
    final = tables["scores"]["lambda"].iloc[0] if len(tables.get("scores", ())) else trained
    yield chosen
    if final != trained and not has_own_penalties(tables["model_notes"]):
        yield of_the_saved_model(selected_of(tables["lambda_choices"]).criterion, final)
    yield from others
    if "features" in tables and "model" in tables:
        yield from _distance_from_the_truth(tables)
    if family.is_quadratic:
        yield from _test_mse(tables)
    else:
        yield from _test_deviance(tables)


def of_the_saved_model(criterion: str, lam: float) -> str:
    """Say how the λ of the model that predicts was chosen, where it is not the study's own."""
    how = "the same criterion"
    if criterion.startswith("test_"):
        how = "another criterion, cross-validation, since no test rows are left"
    elif criterion == LIKELIHOOD:
        how = "cross-validation"
    return f"The saved model is fitted on all the rows, and has λ = {number(lam)}, by {how}."


def _distance_from_the_truth(tables: Tables) -> Iterator[str]:
    truth = tables["features"].set_index("feature").true_weight
    if truth.notna().all() and truth.any():
        errors = tables["model"].set_index("feature").ridge[truth.index] - truth
        share = np.linalg.norm(errors) / np.linalg.norm(truth)
        yield f"At the selected λ, ‖w − w_true‖ is {number(100 * share, 3)}% of ‖w_true‖."


def _test_deviance(tables: Tables) -> Iterator[str]:
    deviance = tables["model_scores"].test_deviance.iloc[0]
    if pd.isna(deviance):
        return
    if selected_of(tables["lambda_choices"]).criterion == "test_deviance":
        standing = "optimistic, since they chose λ"
    else:
        standing = "honest, since they did not choose λ"
    yield f"The test rows' mean deviance is {number(deviance)}, which is {standing}."


def _test_mse(tables: Tables) -> Iterator[str]:
    ridge, plain = tables["model_scores"].test_mse.iloc[[0, -1]]
    if np.isnan(ridge):
        return
    outcome = ", so least squares wins on this split" if plain < (1 - SAME) * ridge else ""
    yield f"Test MSE is {number(ridge)}, against {number(plain)} for least squares{outcome}."

    choices = tables["lambda_choices"].set_index("criterion")
    scale = " in the logarithm" if tables["diagnosis"]["transform"].iloc[0] == "log" else ""
    if choices.selected["test_mse"]:
        honest = choices.loc["loo"]
        yield (
            "That is optimistic, since the test rows chose λ. Leave-one-out, which never sees "
            f"them, picks {number(honest['lambda'])} and scores {number(honest.test_mse)}{scale}."
        )
    else:
        tuned = choices.loc["test_mse"]
        yield (
            "The test rows played no part in the choice. Tuned on them, λ would be "
            f"{number(tuned['lambda'])}, with an optimistic MSE of {number(tuned.value)}{scale}."
        )


def _predictions(tables: Tables) -> Iterator[str]:
    scores = tables["scores"]
    yield from contradictions(tables)
    if "target" in scores:
        targets = each_target(scores)
        for target, rows in targets[:MOST_TARGETS]:
            yield f"For {target!r}: {in_brief(rows)}"
        if len(targets) > MOST_TARGETS:
            yield f"The table scores has all {len(targets):,} targets."
    else:
        yield from of_scores(scores, judged=not one_row_decides(tables, None))
    notes = tables["model_notes"]
    yield from notes.text[notes.level == NOTE]


def of_reproduction(values: pd.DataFrame) -> str:
    """Say how many of the article's values the run reproduces, and to how many it compares."""
    compared = values.agrees.dropna()
    if compared.empty:
        return "The published values do not apply, since this config is not the article's."
    said = f"{compared.sum()} of {counted(len(compared), 'published value')} agree with ours."
    if not compared.all():
        said += " Each of the others has its explanation beside it."
    if rest := len(values) - len(compared):
        said += f" Another {rest} published values do not apply under this config."
    return said
