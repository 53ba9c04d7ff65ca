"""The tables of an estimator's fit, each made when it is first read unless it needs the rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from ridgelab.config.schema import Resolved
from ridgelab.errors import Note
from ridgelab.numerics.rows import Array, Rows
from ridgelab.regression.assessment import Assessments
from ridgelab.regression.fit import Fitting
from ridgelab.regression.remarks import Scoring, remarks
from ridgelab.regression.shrinkage import relax
from ridgelab.regression.standard_errors import method_for
from ridgelab.regression.tables import classes, diagnosis, effects, intervals, path, scores
from ridgelab.regression.tables.intervals import Intervals
from ridgelab.regression.tables.terms import terms_and_importance
from ridgelab.regression.trials.other_splits import other_splits
from ridgelab.report.notes import sentences
from ridgelab.wording import Vocabulary, speaking
from ridgelab.workflow.planning import derived

DATA_KEYS = [
    "id",
    "drop",
    "categorical",
    "numeric",
    "dates",
    "text",
    "exposure",
    "decimal",
    "thousands",
    "missing",
    "date_format",
    "on_missing",
    "rare_levels",
    "reference",
    "folds",
    "split_seed",
    "weighting",
    "transform",
    "power",
]
"""The keys of the config's section `data` that the parameter `data` may hold."""

PARAMETERS = {
    "ridge.select": "lam",
    "ridge.unpenalized": "unpenalized",
    "ridge.errors": "errors",
    "ridge.effects": "effects",
    "ridge.linear": "linear",
    "ridge.pairs": "pairs",
    "ridge.increasing": "increasing",
    "ridge.decreasing": "decreasing",
    "ridge.intervals": "intervals",
    "data.power": "power",
    "ridge.level": "level",
    "data.intercept": "intercept",
    "data.standardize": "standardize",
    "data.family": "family",
}


class _Estimator(Vocabulary):
    def setting(self, key: str) -> str:
        return PARAMETERS.get(key, key)

    def choice(self, key: str, value: str) -> str:
        if (key, value) == ("data.transform", "log"):
            return "log_target=True"
        if key in PARAMETERS:
            return f"{PARAMETERS[key]}={value!r}"
        return f"data={{{key.removeprefix('data.')!r}: {value!r}}}"

    def grouped_by(self, column: str) -> str:
        return f"groups=X[{column!r}]"

    def with_curves(self) -> str:
        return "effects='auto'"

    def table(self, name: str) -> str:
        return f"{name}_"


ESTIMATOR = _Estimator()


OF_THE_SOLVER = ("choices", "intervals", "terms", "importance")
OF_THE_ASSESSMENTS = ("scores", "residuals", "confusion", "notes")


class FitTables:
    """Keeps no row of features. It pickles as its tables alone."""

    def __init__(
        self,
        fitting: Fitting,
        assessments: Assessments,
        pool: Rows | None,
        config: Resolved,
        scoring: Scoring,
    ) -> None:
        model = fitting.model
        data = model.data
        self._config = config
        self._model = model
        self._paths = fitting.paths
        self._assessments = assessments
        self._targets = data.design.targets
        self._classes = data.design.outcome.classes

        on_data = diagnosis.data_notes(data, model.spectrum)
        line = fitting.given.design
        on_the_fit = remarks(model, line, assessments, pool, {}, scoring)
        self._notes = [note for note in (*on_data, *on_the_fit) if note.code != "random_split"]
        self._others = other_splits(model, line, scoring.recipe, ids={})
        self._relaxed = relax(model, assessments)
        self.effects = None
        if derived.chooses_effects(config):
            self.effects = effects.table(
                self._model, self._assessments, self._relaxed, **self._errors
            )

        if self._solver_needs_rows():
            self._made(OF_THE_SOLVER)
            del self._model, self._paths, self._relaxed
        else:
            self._model = replace(model, data=replace(data, rows=_NoRows()))

    def __getstate__(self) -> dict[str, Any]:
        return self._made((*OF_THE_SOLVER, *OF_THE_ASSESSMENTS, "effects"))

    @cached_property
    def choices(self) -> pd.DataFrame:
        """Each criterion's λ."""
        criterion = self._config.ridge.select
        standardize = bool(self._config.data.standardize)
        return path.choices(self._model, self._paths, criterion, standardize)

    @cached_property
    def intervals(self) -> pd.DataFrame | None:
        """Each coefficient with its standard error and its interval."""
        return self._intervals.intervals if self._intervals else None

    @cached_property
    def terms(self) -> pd.DataFrame:
        """Each term's penalty and degrees of freedom."""
        return self._described["terms"]

    @cached_property
    def importance(self) -> pd.DataFrame:
        """How far each column moves the prediction."""
        return self._described["importance"]

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The scores of ridge, of the fit with no penalty and of the mean, out of sample."""
        return self._scored[0]

    @cached_property
    def residuals(self) -> pd.DataFrame:
        """Each row's error out of sample."""
        return scores.residuals_of_targets(self._targets, self._assessments, self._classes)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """The rows by their class, and by the likeliest one."""
        return classes.confusion(self._assessments, self._classes)

    @cached_property
    def notes(self) -> pd.DataFrame:
        """Every note and warning."""
        on_the_splits = self._scored[1] if self._others else []
        on_intervals = self._intervals.notes if self._intervals else ()
        with speaking(ESTIMATOR):
            return sentences.table([*self._notes, *on_the_splits, *on_intervals])

    @cached_property
    def _intervals(self) -> Intervals | None:
        if self._model.data.reduction:  # where they would take longer than the fit
            return None
        return intervals.table(self._model, self._assessments, self._relaxed, **self._errors)

    @cached_property
    def _described(self) -> dict[str, pd.DataFrame]:
        return terms_and_importance(self._model)

    @cached_property
    def _scored(self) -> tuple[pd.DataFrame, list[Note]]:
        found = self._assessments
        return scores.of_targets(
            self._targets, found, found, self._others, self._config.ridge.level
        )

    @property
    def _errors(self) -> dict[str, Any]:
        ridge = self._config.ridge
        weighting = self._config.data.weighting
        return {"errors": ridge.errors, "weighting": weighting, "level": ridge.level}

    def _solver_needs_rows(self) -> bool:
        """Say whether it holds the rows, or would read them again for a table."""
        data = self._model.data
        if data.reduction or data.design.is_sparse or not data.family.is_quadratic:
            return True
        if data.design.orders or data.clocks:
            return True
        errors = self._config.ridge.errors
        methods = (
            method_for(data, fit, found, errors, self._config.data.weighting, adapts=True)
            for fit, found in zip(self._model.fits, self._assessments, strict=True)
        )
        is_classical = all(method.name == "classical" for method in methods)
        return not (is_classical and self._model.spectrum.intercept)

    def _made(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


class _NoRows:
    """Stands for rows that were let go, so that no table is silently made of none."""

    def __iter__(self) -> Iterator[Array]:
        raise RuntimeError("The estimator has not kept its rows.")


class FittedTable:
    """An estimator's attribute, such as `scores_`, that reads the table of its name."""

    def __set_name__(self, _: type, name: str) -> None:
        self.name = name

    def __get__(self, estimator: Any, _: type) -> Any:
        if estimator is None:
            return self
        if "_tables" not in vars(estimator):
            raise AttributeError(f"{self.name} is set by fit.")
        return getattr(estimator._tables, self.name.removesuffix("_"))
