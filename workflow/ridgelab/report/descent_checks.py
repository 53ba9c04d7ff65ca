"""Find what is worth a warning in the tables of descent. `notes/study.py` has the words."""

from collections.abc import Iterator

import pandas as pd

from ridgelab.descent.costs import FAR
from ridgelab.descent.losses import is_least_squares
from ridgelab.engine.tables import Tables
from ridgelab.notes import Note, warning
from ridgelab.report.notes.study import RUNS

STANDARDISING_HELPS = 100
"""The fall in the condition number from which standardising is advised."""


def check(tables: Tables) -> Iterator[Note]:
    """Yield the warnings on whichever tables the run has."""
    stops_early = "objective" in tables and tables["objective"].stop.iloc[0] != "gradient"
    if "descent" in tables and not stops_early:
        yield from _far_from_the_solution(_to_tolerance(tables["descent"]))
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
