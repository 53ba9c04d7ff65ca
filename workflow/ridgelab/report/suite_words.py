"""What is said of a suite. A method is called better or worse only if its interval says so."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from ridgelab.config.suite import REFERENCE, WHOLE_METHODS
from ridgelab.descent.suite.comparing import FAILURE, FEWEST
from ridgelab.descent.suite.outcome import FAILED, NOT_APPLICABLE
from ridgelab.errors import listed
from ridgelab.wording import counted, joined, label, number

MOST_NAMED = 3
BELOW = 1e-6
"""A J that is lower than J* by this share of J₀ − J* is no matter of rounding."""


def method_name(method: str) -> str:
    """Name one of our methods in words. A user's function keeps the name of its file."""
    return label(method) if " " in method or method in WHOLE_METHODS else method


def with_gaps(traces: pd.DataFrame, suite: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    """Add the `gap`, (J − J*)/(J₀ − J*), which is held just below τ for a logarithmic axis."""
    levels = suite.drop_duplicates("problem").set_index("problem").loc[traces.problem]
    best = levels.best_objective.to_numpy()
    gaps = (traces.objective - best) / (levels.first_objective.to_numpy() - best)
    return traces.assign(gap=gaps.fillna(0).clip(lower=tolerance / 10))


def _names(methods: pd.Series) -> str:
    return joined(list(map(method_name, methods)))


def of_suite(ranking: pd.DataFrame) -> Iterator[str]:
    """Name the method that the tuning half chose, and judge every method on the other half."""
    (best,) = ranking[ranking.recommended].itertuples()
    setting = f" ({best.setting})" if best.setting else ""
    rivals = _names(ranking.method[ranking.candidate & ~ranking.recommended])
    yield (
        f"The tuning problems choose {method_name(best.method)}{setting}. It was compared with "
        f"{rivals}, and none took fewer calls there. It solves {best.solved} of "
        f"{counted(best.problems, 'held-out problem')} to τ = {best.tolerance:g}."
    )
    others = ranking[(ranking.method != REFERENCE) & (ranking.problems > 0)]
    most = ranking.problems.max()
    against = f"Calls over those of {method_name(REFERENCE)} on the held-out problems"
    if most < FEWEST:
        each = [_with_ratio(row, most) for row in others.itertuples()]
        yield (
            f"{against}: {joined(each)}. Each counts as a tie, since an interval takes {FEWEST} "
            "held-out problems."
        )
    else:
        groups = (
            f"{word}: {joined([_with_ratio(row, most) for row in rows.itertuples()])}."
            for verdict, word in (("better", "Better"), ("tie", "A tie"), ("worse", "Worse"))
            if len(rows := others[others.verdict == verdict])
        )
        yield f"{against}, with 95% intervals. {' '.join(groups)}"
    (reference,) = ranking[ranking.method == REFERENCE].itertuples()
    if unsolved := reference.problems - reference.solved:
        yield (
            f"{method_name(REFERENCE)} itself leaves {unsolved} of them unsolved, and each counts "
            f"as {FAILURE * reference.max_calls:,} calls in a ratio."
        )
    yield _on_tuning(ranking)


def _with_ratio(row: Any, most: int) -> str:
    details = []
    if row.problems >= FEWEST:
        details.append(f"{_beside_one(row.lower)} to {_beside_one(row.upper)}")
    if row.problems < most:
        details.append(f"on the {row.problems} of {most} to which it applies")
    if row.problems < FEWEST <= most:
        details.append("too few for an interval")
    if row.solved < row.problems:
        details.append(f"{row.problems - row.solved} unsolved")
    bracket = f" ({'; '.join(details)})" if details else ""
    return f"{method_name(row.method)} {_beside_one(row.ratio)}{bracket}"


def _beside_one(ratio: float) -> str:
    """Write a ratio with enough digits to show on which side of 1 it is."""
    texts = (number(ratio, digits) for digits in range(2 if ratio < 1 else 3, 9))
    return next((text for text in texts if text != "1"), "1")


def _on_tuning(ranking: pd.DataFrame) -> str:
    parts = []
    for trials, rows in list(ranking.groupby("trials"))[::-1]:
        how = f"Tuned over {trials} settings" if trials > 1 else "Untuned"
        parts.append(
            f"{how}: {'every method' if len(rows) == len(ranking) else _names(rows.method)}."
        )
    for row in ranking[(ranking.failed_trials > 0) & (ranking.trials > 1)].itertuples():
        parts.append(
            f"Of the settings of {method_name(row.method)}, {row.failed_trials} failed on every "
            "problem."
        )
    return " ".join(parts)


def suite_warnings(suite: pd.DataFrame) -> Iterator[str]:
    """Say which runs failed, did not apply or had directions replaced, and where J* is too high."""
    total = counted(suite.problem.nunique(), "problem")
    for method, runs in suite.groupby("method", sort=False):
        name = method_name(method)
        if len(failed := runs[runs.status == FAILED]):
            first = failed.iloc[0]
            yield f"{name} failed on {len(failed)} of {total}. On {first.problem}: {first.reason}"
        if len(skipped := runs[runs.status == NOT_APPLICABLE]):
            yield (
                f"{name} does not apply to {len(skipped)} of {total}, and is compared only on the "
                f"others. On {skipped.problem.iloc[0]}: {skipped.reason.iloc[0]}"
            )
        if replaced := runs.replaced.sum():
            yield (
                f"{name} gave {counted(replaced, 'direction')} that did not lead downhill, on "
                f"{(runs.replaced > 0).sum()} of {total}. Each was replaced by −∇J."
            )
    margin = BELOW * (suite.first_objective - suite.best_objective)
    if len(lower := suite[suite.objective < suite.best_objective - margin]):
        yield (
            f"On {listed(lower.problem.unique().tolist(), MOST_NAMED)}, "
            f"{_names(lower.method.drop_duplicates())} went below J*, so the problem has a lower "
            "minimum. J* is left as it is, and no other method's verdict changes."
        )
