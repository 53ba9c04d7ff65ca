"""Gather a run's warnings: those that its steps gave, and those that its tables show."""

import json
from collections.abc import Iterator

import pandas as pd

from ridgelab.descent.tables import FAR, is_least_squares
from ridgelab.errors import WARNING, Note, warning
from ridgelab.report.notes import sentences
from ridgelab.report.notes.study import RUNS
from ridgelab.report.verdict import (
    Comparison,
    comparisons,
    each_target,
    has_own_penalties,
    headline,
    selected_of,
)
from ridgelab.workflow.tables import Tables, of_first

STANDARDISING_HELPS = 100
"""The fall in the condition number from which standardising is advised."""


def check_descent(tables: Tables) -> Iterator[Note]:
    """Yield the warnings on whichever tables the run has."""
    stops_early = "objective" in tables and tables["objective"].stop.iloc[0] != "gradient"
    if "descent" in tables and not stops_early:
        yield from _far_from_the_solution(_to_tolerance(tables["descent"]))
    if "descent" in tables and (replaced := tables["descent"].replaced.sum()):
        name = tables["descent"].direction.iloc[0]
        yield warning("directions_replaced", direction=name, count=int(replaced))
    if "workload" in tables:
        replicates = tables["workload"].set_index("part").loc["replicates"]
        if replicates.run < replicates.asked:
            yield warning("replicates_cut", drawn=int(replicates.run), asked=int(replicates.asked))
    if "outlook" in tables:
        yield from _hopeless(tables)
    if "tuned" in tables:
        for failure in tables["tuned"].failure.dropna().unique():
            yield warning("left_untuned", failure=failure)
        for row in tables["tuned"].dropna(subset="not_compiled").itertuples():
            yield warning(
                "not_compiled", search=row.search, reason=row.not_compiled, ranked=bool(row.ranked)
            )
    for name in RUNS:
        if name in tables:
            runs = _to_tolerance(tables[name])
            yield from _capped(name, runs, _limits(tables, name))
            if "search" in runs and name != "roundoff":  # those are meant to get stuck
                yield from _failed(name, runs)


def _to_tolerance(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["mode"] == "fixed_tolerance"] if "mode" in runs else runs


def _far_from_the_solution(runs: pd.DataFrame) -> Iterator[Note]:
    far = runs[(runs.status == "converged") & (runs.relative_distance > FAR)]
    if len(far):
        yield warning(
            "converged_far_away",
            count=len(far),
            total=len(runs),
            distance=float(far.relative_distance.max()),
        )


def _hopeless(tables: Tables) -> Iterator[Note]:
    parts = tables["outlook"].query("hopeless")
    if parts.empty:
        return
    worst = parts.loc[parts.cap.idxmax()]
    enough_lambda = parts.enough_lambda.max()
    yield warning(
        "descent_is_hopeless",
        needed=float(worst.needed_epochs),
        cap=int(worst.cap),
        skipped=[name for name in parts.part if name in tables and tables[name].empty],
        standardize=_standardising_helps(tables),
        enough_lambda=float(enough_lambda) if pd.notna(enough_lambda) else None,
        longer_step=_first_step_is_short(tables),
    )


def _standardising_helps(tables: Tables) -> bool:
    if "diagnosis" not in tables:
        return False
    study = tables["diagnosis"].iloc[0]
    is_much_lower = study.cond_gram_scaled < study.cond_gram / STANDARDISING_HELPS
    return bool(is_much_lower and not study.standardized)


def _first_step_is_short(tables: Tables) -> bool:
    if "objective" not in tables:
        return False
    objective = tables["objective"].iloc[0]
    return bool(objective.initial_step < 1 / objective.lipschitz)


def _limits(tables: Tables, name: str) -> list[str]:
    """Name the keys that cap a table's runs, unless no cap within reach would be enough."""
    if "outlook" in tables and "replicates" in set(tables["outlook"].query("hopeless").part):
        return []
    limits = [f"{name}.max_epochs"]
    if "objective" in tables and not is_least_squares(tables["objective"]):
        limits.insert(0, "descent.max_work")
    return limits


def _capped(name: str, runs: pd.DataFrame, limits: list[str]) -> Iterator[Note]:
    capped = runs[runs.status == "max_epochs"]
    if len(capped):
        yield warning(
            "runs_capped",
            table=name,
            count=len(capped),
            total=len(runs),
            epochs=int(capped.epochs.max()),
            limits=limits,
        )


def _failed(name: str, runs: pd.DataFrame) -> Iterator[Note]:
    total = len(runs)
    if count := int((runs.status == "diverged").sum()):
        search = runs.search.iloc[0]
        yield warning("runs_diverged", table=name, count=count, total=total, search=search)

    stuck = runs.status.isin(["step_underflow", "stalled"])
    if not stuck.any():
        return
    # There Wolfe's two conditions exclude each other on any parabola.
    barred = runs.search.isin(["wolfe", "interpolating"]) & (runs.beta <= 2 * runs.alpha - 1 + 1e-9)
    if count := int((stuck & barred).sum()):
        yield warning("wolfe_excludes_every_step", table=name, count=count, total=total)
    if count := int((stuck & ~barred).sum()):
        yield warning("runs_stuck", table=name, count=count, total=total)


MOST_ON_SCORES = 3
MOST_LAMBDAS = 8

NEGLIGIBLE = 0.001
"""A smaller gain on the mean is none. The shortcuts of cross-validation can make that much."""

UNDERSMOOTHED = 1000
"""The ratio to the discrepancy principle's λ from which a chosen λ is suspiciously small."""


def check_fit(every: Tables) -> Iterator[Note]:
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
        if study["rank"] < study.p and study.effects == "linear":
            yield warning("rank_deficient", family=study.family)
    if "ridge_fits" in tables:
        yield from _without_minimum(tables["ridge_fits"])


def one_row_decides(tables: Tables, target: str | None) -> bool:
    """Say whether one row or a few wild ones make a target's score, which then shows nothing.

    None stands for a lone target.
    """
    codes = ("one_row_makes_the_score", "wild_rows")
    return any(_has_note(tables, "model_notes", code, target) for code in codes)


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


ONLY_IN_THE_REPORT = ["other_criteria_at_edge"]
"""The codes of warnings that say nothing of the model that was chosen."""


OF_A_LINE = ["lambda_at_edge", "rank_deficient"]
"""The codes of those that the training rows' line may give, though the model has curves."""


def warnings_of(tables: Tables) -> pd.DataFrame:
    """Return every warning that the tables allow, as a table of notes."""
    given = [tables[name] for name in ("data_notes", "model_notes") if name in tables]
    found = sentences.table([*check_fit(tables), *check_descent(tables)])
    notes = pd.concat([*given, found], ignore_index=True)
    return notes[notes.level == WARNING]


def main_warnings(tables: Tables) -> pd.DataFrame:
    """Return the warnings for the model's page and the terminal."""
    notes = warnings_of(tables)
    has_curves = "model_notes" in tables and has_own_penalties(tables["model_notes"])
    return notes[~notes.code.isin(ONLY_IN_THE_REPORT + OF_A_LINE * has_curves)]


def contradictions(tables: Tables) -> list[str]:
    """Return the warnings that a score or a fit cannot be trusted, which are said first."""
    notes = tables.get("model_notes", sentences.table([]))
    return notes.text[notes.code.isin(["test_rows_disagree", "wild_rows"])].tolist()[
        :MOST_ON_SCORES
    ]


def cautions(tables: Tables) -> list[str]:
    """Return every warning as a sentence."""
    return warnings_of(tables).text.tolist()
