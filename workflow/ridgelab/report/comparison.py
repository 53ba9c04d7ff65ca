"""Set another model's score beside ridge's, and judge whether the difference means anything."""

from dataclasses import dataclass

import pandas as pd

from ridgelab.wording import number

MATTERS = {"rmse": 0.01, "deviance": 0.02}
"""The least share of a score that is worth a word. A deviance is a square, so it needs twice."""

SAME = 1e-4
"""Scores that differ by less than this share agree to four digits."""

EXACT = {"rmse": 1e-6, "deviance": 1e-12}
"""A model whose error is below this share of the mean's fits exactly, but for rounding."""

FAR = 1.5
"""A score this many times ridge's is far worse, whatever its interval."""


@dataclass(frozen=True)
class Comparison:
    """The errors of ridge and of another model on the same rows.

    `lower` and `upper` bound the other's error less ridge's. They are NaN if the rows are in too
    few groups to show their noise. `baseline` is the error of predicting the mean.
    """

    model: str
    measure: str
    ridge: float
    other: float
    lower: float
    upper: float
    baseline: float

    @property
    def rival(self) -> str:
        """The other model's name in a sentence."""
        if self.model == "mean":
            return "predicting the mean"
        return "least squares" if self.measure == "rmse" else "the fit with no penalty"

    @property
    def gain(self) -> float:
        """The share of the other's error that ridge saves."""
        return 1 - self.ridge / self.other

    @property
    def both_are_exact(self) -> bool:
        """Whether both errors are mere rounding."""
        return max(self.ridge, self.other) < EXACT[self.measure] * self.baseline

    @property
    def is_same(self) -> bool:
        """Whether the scores agree to four digits."""
        return number(self.other) == number(self.ridge) or not self._differs_by(SAME)

    @property
    def matters(self) -> bool:
        """Whether the difference is large enough to act on, if it is real."""
        return self._differs_by(MATTERS[self.measure]) and not self.both_are_exact

    @property
    def has_interval(self) -> bool:
        """Whether anything is known of the noise."""
        return bool(pd.notna(self.lower) and pd.notna(self.upper))

    @property
    def is_beyond_noise(self) -> bool:
        """Whether the whole interval lies on the side of zero that the difference does."""
        return self.lower > 0 if self.ridge_wins else self.upper < 0

    @property
    def ridge_wins(self) -> bool:
        """Whether ridge has the smaller error, by however little."""
        return self.ridge < self.other

    @property
    def ridge_wins_by_far(self) -> bool:
        """Whether the other's error is half as large again."""
        return self.other > FAR * self.ridge

    def _differs_by(self, share: float) -> bool:
        return abs(self.other - self.ridge) > share * min(self.other, self.ridge)


def measure_of(scores: pd.DataFrame) -> str:
    """Name the column by which models are compared."""
    return "deviance" if "deviance" in scores else "rmse"


def headline(scores: pd.DataFrame) -> pd.DataFrame:
    """Keep one target's first way of scoring, which has the most rows behind it."""
    return scores[scores.scored_on.isin(scores.scored_on[:1])]


def each_target(scores: pd.DataFrame) -> list[tuple[str | None, pd.DataFrame]]:
    """Split the scores by target. The table does not name a lone target."""
    if scores.empty:
        return []
    if "target" not in scores:
        return [(None, scores)]
    return [(str(name), rows) for name, rows in scores.groupby("target", sort=False)]


def comparisons(scores: pd.DataFrame) -> list[Comparison]:
    """Compare ridge with each other model, in one way of scoring one target."""
    measure = measure_of(scores)
    excess = "excess" if measure == "rmse" else "deviance_excess"
    by_model = scores.set_index("model")
    errors = by_model[measure].dropna()
    if "ridge" not in errors:
        return []
    return [
        Comparison(
            model=model,
            measure=measure,
            ridge=float(errors["ridge"]),
            other=float(errors[model]),
            lower=float(by_model[f"{excess}_lower"][model]),
            upper=float(by_model[f"{excess}_upper"][model]),
            baseline=float(errors.get("mean", 0.0)),
        )
        for model in errors.index.drop("ridge")
    ]
