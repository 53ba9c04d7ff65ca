"""Search among the terms that a table's columns offer: curves, finer curves, levels and pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Literal

import numpy as np

from ridgelab.design.candidates import Candidates, candidates, predictors_named, with_seasons
from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design
from ridgelab.design.orders import KEYS
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.errors import InputError
from ridgelab.regression.search.proposals import Addition, TermProposer
from ridgelab.regression.search.row_sample import RowSample
from ridgelab.regression.search.scales import Links, on_the_best_scale
from ridgelab.regression.search.screening import coded
from ridgelab.regression.search.trends import forecast_eta
from ridgelab.regression.search.trials import (
    AS_FITTED,
    LEAST_PROGRESS,
    ModelComparison,
    ModelTrials,
    TriedModel,
)
from ridgelab.wording import setting


@dataclass(frozen=True)
class Effects:
    """The settings that the choice depends on."""

    effects: Literal["linear", "curves", "pairs", "auto"]
    intercept: bool
    standardize: bool

    linear: Sequence[str] = ()
    pairs: Literal["auto"] | list[tuple[str, str]] = "auto"
    increasing: Sequence[str] = ()
    decreasing: Sequence[str] = ()

    estimates_family: bool = False
    links: Links = "none"
    may_take_log: bool = False
    may_have_remainder: bool = False
    counts: bool = False

    def orders(self, line: Design) -> dict[str, int]:
        """Return 1 for each column whose effect must rise, and −1 for each whose must fall."""
        rising, falling = (
            predictors_named(KEYS[order], names, line.columns, line.sources)
            for order, names in ((1, self.increasing), (-1, self.decreasing))
        )
        for name in set(rising) & set(falling):
            raise InputError(f"{name!r} is in both {setting(KEYS[1])} and {setting(KEYS[-1])}.")
        return dict.fromkeys(rising, 1) | dict.fromkeys(falling, -1)


MOST_CODES_WITH_A_CURVE = 1000
"""A column with more codes is an identifier, whose order means nothing."""

MOST_ROUNDS = 5
"""The most rounds in which terms are added, which bounds the time of a search."""

COSTLY = 500
"""At so many features, a round must save twice as much. Its time grows with their cube."""

CAUTION = 4.0
"""Rows that belong together say less than their number, so penalties so many times as large are
tried on them."""


@dataclass(frozen=True)
class TermSearch:
    """Starts from every column's main terms, and adds those that the residuals call for."""

    data: Dataset
    wanted: Effects

    design: Design
    """The linear design, with a yearly and a daily cycle added for each date column."""

    trials: ModelTrials
    proposer: TermProposer
    named_pairs: list[Addition]

    @classmethod
    def of(cls, data: Dataset, wanted: Effects, codes: list[ManyLevels]) -> "TermSearch":
        """Draw the sample, and learn each column's terms from it. `codes` are numbers as levels."""
        line = data.design
        design = with_seasons(line)
        sample = RowSample.of(replace(data, design=design))
        columns = list(design.columns)
        linear = _kept_linear(line, wanted)
        offered = candidates(columns, sample.values, linear, _unpenalised(line), line.orders)
        for levels in codes:
            (place,) = levels.columns
            has_curve = levels.width <= MOST_CODES_WITH_A_CURVE and not columns[place].is_digested
            offered[place] = Candidates(offered[place].main if has_curve else [], [], None)
        for term in [*(each for each in line.terms if each.is_sparse), *codes]:
            offered[term.columns[0]].main.append(term)

        comparison = ModelComparison(sample, data.family, logged=line.outcome.log)
        proposer = TermProposer(sample, columns, offered, line.orders, wanted.intercept)
        eta_of = partial(forecast_eta, proposer) if sample.ordered else AS_FITTED
        return cls(
            data=data,
            wanted=wanted,
            design=design,
            trials=ModelTrials(comparison, wanted.intercept, wanted.counts, eta_of),
            proposer=proposer,
            named_pairs=_named_pairs(wanted, design, offered),
        )

    @cached_property
    def main_terms(self) -> TriedModel:
        """The fit of every column's main terms and any named pairs, on the best scale."""
        if not self._may_change_scale:
            return self._plain
        return on_the_best_scale(
            self.data,
            self.trials,
            self._plain,
            self.wanted.links,
            richest=lambda: list(self._plain_models.values())[-1],
        )

    @property
    def _may_change_scale(self) -> bool:
        return self.wanted.may_take_log and self.data.family.is_quadratic

    @cached_property
    def _plain(self) -> TriedModel:
        proposer = self.proposer
        blocks = proposer.main + proposer.blocks_of([self.named_pairs])[0]
        return self.trials.of_blocks(proposer.cache, blocks, self.data.design.outcome.log)

    @cached_property
    def _plain_models(self) -> dict[str, TriedModel]:
        return self._models_from(self._plain)

    def codes(self) -> list[ManyLevels]:
        """Return a term for each column of numbers that the main terms' errors show to be codes."""
        line = self.data.design
        spared = {*_kept_linear(line, self.wanted), *_unpenalised(line)}
        spared |= set(self.wanted.orders(line))
        gradients = self.main_terms.whole.gradients
        return list(coded(self.data, self.design, self.proposer.sample, gradients, spared))

    def line(self) -> TriedModel:
        """Return the linear model, on the scale of the main terms.

        Where curves need no logarithm, it may still let a line do as well as they do.
        """
        main = self.main_terms
        trials = replace(self.trials, comparison=main.comparison, eta_of=AS_FITTED)
        values = RowSample.of(self.data).values
        line = trials.of_line(self.data.design, values, self.wanted.standardize, main.log)
        if main is self._plain and self._may_change_scale:
            line = on_the_best_scale(self.data, trials, line, "none", richest=lambda: main)
        return self._with_caution(line)

    def models(self) -> dict[str, TriedModel]:
        """Return the model of curves and that of pairs, as far as they are wanted and differ."""
        main = self.main_terms
        return self._plain_models if main is self._plain else self._models_from(main)

    def _models_from(self, main: TriedModel) -> dict[str, TriedModel]:
        wanted = self.wanted
        curves = self._grown(main, new_pairs=False)
        found = {"pairs" if self.named_pairs else "curves": curves}
        if wanted.effects != "curves" and wanted.pairs == "auto":
            pairs = self._grown(curves, new_pairs=True)
            if self.proposer.has_pairs(pairs.whole):
                found = (found if wanted.effects == "auto" else {}) | {"pairs": pairs}
        return {name: self._with_caution(model) for name, model in found.items()}

    def with_sparse_penalties(self, model: TriedModel) -> TriedModel:
        """Let the folds lower the penalties of words and of many levels.

        The likelihood takes a term's coefficients to be normal, and each to rest on many rows. It
        may shrink words and rare levels too much.
        """
        terms = self.proposer.terms
        for kind in dict.fromkeys(type(term) for term in terms if term.penalty_step != 1):
            is_of_kind = [isinstance(term, kind) for term in terms]
            model = model.rescaled(np.where(is_of_kind, kind.penalty_step, 1.0))
        return model

    def _grown(self, model: TriedModel, new_pairs: bool) -> TriedModel:
        """Add what the residuals call for, for as long as the tested folds bear it out."""
        proposer = self.proposer
        for _ in range(MOST_ROUNDS):
            if not (first := proposer.proposals(model.whole, new_pairs)):
                break
            additions = [first, *(proposer.proposals(fit, new_pairs) for fit in model.fits[1:])]
            fits = [
                fit.pruned().with_blocks(blocks).solved() if blocks else fit
                for fit, blocks in zip(model.fits, proposer.blocks_of(additions), strict=True)
            ]
            richer = replace(model, fits=fits)
            gain = richer.gain_over(model)
            if gain > 0:
                model = richer
            cost = (len(richer.whole.features) / COSTLY) ** 3 * len(richer.whole.theta)
            if gain < LEAST_PROGRESS * (1 + cost):
                break
        return model

    def _with_caution(self, model: TriedModel) -> TriedModel:
        """Raise a model's penalties, if rows belong together and that predicts better.

        Groups with effects of their own leave their rows' errors independent.
        """
        if self.data.units.kind in ("", "copies") or self.design.has_group_effects:
            return model
        return model.rescaled(np.full(len(model.whole.blocks.kinds), CAUTION))


def _kept_linear(line: Design, wanted: Effects) -> list[str]:
    return predictors_named("ridge.linear", wanted.linear, line.columns, line.sources)


def _unpenalised(line: Design) -> set[str]:
    columns = list(line.columns)
    return {columns[term.columns[0]].name for term in line.terms if not term.penalized}


def _named_pairs(wanted: Effects, design: Design, offered: list[Candidates]) -> list[Addition]:
    """Find the pairs that the user named. A date joins with each of its parts."""
    if wanted.pairs == "auto":
        return []
    columns = list(design.columns)
    found = []
    for pair in wanted.pairs:
        names = predictors_named("ridge.pairs", pair, design.columns, design.sources)
        places = [
            [at for at, column in enumerate(columns) if column.name == name and offered[at].margin]
            for name in names
        ]
        if not all(places) or names[0] == names[1]:
            raise InputError(
                f"{setting('ridge.pairs')} names {names[0]!r} and {names[1]!r}. A pair needs two "
                "columns that vary, and that are neither kept linear nor unpenalised."
            )
        found += [Addition(tuple(sorted(each)), 0) for each in product(*places)]
    return list(dict.fromkeys(found))
