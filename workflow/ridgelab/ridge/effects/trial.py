"""A pool of rows with the terms that its columns offer, ready for a search among them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Design
from ridgelab.data.features.candidates import Candidates, candidates
from ridgelab.data.features.seasons import with_seasons
from ridgelab.data.predictors import predictors_named
from ridgelab.data.terms.many_levels import ManyLevels
from ridgelab.data.terms.term import Term
from ridgelab.errors import InputError
from ridgelab.ridge.effects.comparison import Judge
from ridgelab.ridge.effects.growth import Addition, Growth
from ridgelab.ridge.effects.pool import Pool
from ridgelab.ridge.effects.search import Model, Search
from ridgelab.ridge.effects.settings import Effects
from ridgelab.ridge.effects.sparse_terms import SparseFit, coded
from ridgelab.vocabulary import setting

MOST_CODES_WITH_A_CURVE = 1000


@dataclass(frozen=True)
class Trial:
    """Any `sparse` terms are fitted first, beside the line. The search explains what they leave."""

    data: Dataset
    wanted: Effects

    design: Design
    """The data's, with smooth seasons for its dates."""

    sparse: list[Term]
    first_fit: SparseFit | None

    scales: list[bool]
    """Whether the target is logged, in each of the ways that are still open."""

    search: Search
    growth: Growth
    named_pairs: list[Addition]

    @classmethod
    def of(cls, data: Dataset, wanted: Effects, sparse: list[Term]) -> "Trial":
        """Draw the pool, and learn each column's candidates from it."""
        line = data.design
        design = with_seasons(line)
        pool = Pool.of(replace(data, design=design))
        judge = Judge(pool, data.family, logged=line.outcome.log)
        scales = [line.outcome.log]
        if wanted.may_take_log and data.family.is_quadratic and _may_be_logged(data, pool):
            scales.append(True)

        columns = list(design.columns)
        linear = predictors_named("ridge.linear", wanted.linear, line.columns, line.sources)
        offered = candidates(columns, pool.values, linear, free=_unpenalised(line))
        for term in sparse:
            if isinstance(term, ManyLevels) and term.codes is not None:
                main = (
                    offered[term.columns[0]].main if term.width <= MOST_CODES_WITH_A_CURVE else []
                )
                offered[term.columns[0]] = Candidates(main, [], None)

        first_fit = None
        if sparse:
            kept = {columns[place].name for place, own in enumerate(offered) if own.main}
            first_fit = _beside_the_line(data, wanted, sparse, kept, judge, scales)
            scales = [first_fit.design.outcome.log]
            if kept:
                pool = replace(pool, known=first_fit.held_out(pool, sparse_alone=True))
        return cls(
            data=data,
            wanted=wanted,
            design=design,
            sparse=sparse,
            first_fit=first_fit,
            scales=scales,
            search=Search(pool, judge, wanted.intercept, wanted.counts),
            growth=Growth(pool, columns, offered, wanted.intercept),
            named_pairs=_named_pairs(wanted, design, offered),
        )

    @cached_property
    def main_terms(self) -> Model:
        """The fit of every column's main terms, on the better scale."""
        search = self.search
        return self.best_of(
            [search.curves(self.growth, self.named_pairs, log) for log in self.scales]
        )

    def codes(self) -> list[ManyLevels]:
        """Return a term for each column of numbers that the main terms' errors show to be codes."""
        if not self.growth.main:
            return []
        line = self.data.design
        linear = predictors_named("ridge.linear", self.wanted.linear, line.columns, line.sources)
        pulls = self.main_terms.ensemble.whole.pulls
        spared = {*linear, *_unpenalised(line)}
        return list(coded(self.data, self.design, self.search.pool, pulls, spared))

    def grown(self) -> dict[str, Model]:
        """Return the model of curves and that of pairs, as far as they are wanted and differ."""
        wanted = self.wanted
        curves = self.search.grown(self.growth, self.main_terms, new_pairs=False)
        if wanted.effects == "curves" or wanted.pairs != "auto":
            return {"pairs" if self.named_pairs else "curves": self.cautious(curves)}
        pairs = self.search.grown(self.growth, curves, new_pairs=True)
        found = {}
        if wanted.effects == "auto" or not pairs.has_pairs:
            found["curves"] = self.cautious(curves)
        if pairs.has_pairs:
            found["pairs"] = self.cautious(pairs)
        return found

    def cautious(self, model: Model) -> Model:
        """Raise a model's penalties, if rows belong together and that predicts better."""
        return self.search.cautious(model) if self.data.units.together else model

    def best_of(self, models: list[Model]) -> Model:
        """Return the first, which is the simplest, unless a later one is clearly better."""
        best = models[0]
        for model in models[1:]:
            added = len(model.ensemble.whole.features) - len(best.ensemble.whole.features)
            is_wide = added > len(self.search.pool)
            if self.search.judge.is_clearly_better(best.losses, model.losses, is_wide):
                best = model
        return best


def _beside_the_line(
    data: Dataset,
    wanted: Effects,
    sparse: list[Term],
    kept: set[str],
    judge: Judge,
    scales: list[bool],
) -> SparseFit:
    """Fit sparse terms with the linear terms of the `kept` columns, on the better scale."""
    line = data.design
    columns = list(line.columns)
    dense = [
        term for term in line.terms if not term.is_sparse and columns[term.columns[0]].name in kept
    ]
    fits = [
        SparseFit.of(
            data,
            replace(line, terms=[*dense, *sparse], outcome=replace(line.outcome, log=log)),
            wanted.intercept,
            wanted.counts,
        )
        for log in scales
    ]
    if len(fits) == 1:
        return fits[0]
    plain, logged = (
        judge.losses(fit.held_out(judge.pool, sparse_alone=False)[:, judge.pool.tested], log)
        for fit, log in zip(fits, scales, strict=True)
    )
    return fits[judge.is_clearly_better(plain, logged, has_many_features=False)]


def _unpenalised(line: Design) -> set[str]:
    columns = list(line.columns)
    return {columns[term.columns[0]].name for term in line.terms if not term.penalized}


def _may_be_logged(data: Dataset, pool: Pool) -> bool:
    """Say whether every target is positive, in every row, and varies enough for it to matter."""
    design = data.design
    if not design.outcome.is_as_stored or pool.targets.min() <= 0:
        return False
    if (pool.targets.max(axis=1) < 2 * pool.targets.min(axis=1)).any():
        return False
    blocks = data.stored(len(design.columns))
    return all(design.stored_targets(block).min() > 0 for block, _, _ in blocks)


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
