"""Propose the finer curves and the pairs that a fit's residuals call for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product

import numpy as np

from ridgelab.design.candidates import Candidates
from ridgelab.design.orders import ordered_pair
from ridgelab.design.terms.levels import Levels
from ridgelab.design.terms.pair import Margin, Pair
from ridgelab.design.terms.term import Term
from ridgelab.numerics.rows import Array
from ridgelab.reading.column import Column
from ridgelab.regression.search import screening
from ridgelab.regression.search.row_sample import RowSample
from ridgelab.regression.search.term_fit import NEGLIGIBLE_DF, FeatureCache, TermFit

WAVES = (4, 8, 16)
LEVELS = (12, 24, 48)
"""How many of a margin's functions a pair has: at first, when finer, and at its finest."""

FINENESS = ("", " (finer)", " (finest)")

MOST_SCREENED = 600
"""Pairs are sought among the margins of the most important columns, up to so many functions."""

MOST_FINELY_SCREENED = 6
"""Finer pairs are sought among so many columns, since each costs 64 products to test."""

RELATED = 0.5
"""The correlation from which two columns count as closely related."""

LEAST_EVIDENCE = 3.0
MOST_NEW_TERMS = 12
MOST_NEW_FEATURES = 250
SINGLE_PRECISION_FROM = 1000
"""From so many rows on, noise is far above the rounding of float32, which is twice as fast."""


@dataclass(frozen=True)
class Addition:
    """A term that can join a model: a pair of columns or one's finer curve, at some step."""

    columns: tuple[int, ...]
    step: int


class TermProposer:
    """Holds the terms that have been tried, with their features, and proposes more."""

    def __init__(
        self,
        sample: RowSample,
        columns: Sequence[Column],
        offered: list[Candidates],
        orders: Mapping[int, int],
        intercept: bool,
    ) -> None:
        self.sample = sample
        self.columns = columns
        self.offered = offered
        self.orders = orders
        dtype = np.float32 if len(sample) >= SINGLE_PRECISION_FROM else np.float64
        self.cache = FeatureCache(sample, intercept, dtype)
        self.terms: list[Term] = []
        """The term of each of the cache's blocks."""
        self.blocks: dict[Addition, int] = {}
        self._kinds: dict[tuple[str, int], int] = {}
        self._functions: dict[int, Array] = {}
        self._residues: dict[Addition, Array] = {}
        self._bins: dict[int, screening.Bins] = {}

        main = [term for own in offered for term in own.main]
        self._add(main, [term.encode(sample.values) for term in main], steps=[0] * len(main))
        self.main = list(range(len(main)))

    def blocks_of(self, additions: Sequence[list[Addition]]) -> list[list[int]]:
        """Return the blocks of several fits' additions, and put the new ones in the cache."""
        new = list(dict.fromkeys(a for own in additions for a in own if a not in self.blocks))
        self.blocks |= {each: len(self.terms) + place for place, each in enumerate(new)}
        terms = [self._term(each) for each in new]
        features = [self._features(term, each) for term, each in zip(terms, new, strict=True)]
        self._add(terms, features, steps=[each.step + (len(each.columns) == 1) for each in new])
        return [[self.blocks[each] for each in own] for own in additions]

    def proposals(self, fit: TermFit, new_pairs: bool) -> list[Addition]:
        """Return the additions for which a fit's residuals give the most evidence."""
        taken = {each for each, block in self.blocks.items() if block in fit.taken}
        evidence = {each: self._evidence(each, fit) for each in self._refinements(taken)}
        if new_pairs:
            evidence |= self._evidence_of_pairs(fit)
            for each in self._fine_pairs(fit):
                if each not in taken and each not in evidence:
                    evidence[each] = self._evidence(each, fit)
        bar = LEAST_EVIDENCE + np.log(len(evidence) + 1) / 2
        ranked = sorted(evidence.keys() - taken, key=lambda each: (-evidence[each], each.columns))

        chosen: list[Addition] = []
        room = MOST_NEW_FEATURES
        for best in ranked[:MOST_NEW_TERMS]:
            if evidence[best] < bar or room <= 0:
                break
            for each in (replace(best, step=step) for step in range(best.step + 1)):
                if each not in taken and each not in chosen and (width := self._width(each)):
                    chosen.append(each)
                    room -= width
        return chosen

    def has_pairs(self, fit: TermFit) -> bool:
        """Say whether a fit has taken any pair."""
        return any(isinstance(self.terms[block], Pair) for block in fit.taken)

    def terms_of(self, fit: TermFit) -> list[Term]:
        """Return a fit's terms with their penalties, less the waves that it leaves unused."""
        df = np.zeros(len(fit.cache.x))
        df[fit.features] = fit.df[: len(fit.features)]
        penalties = fit.block_penalties

        terms = []
        for block in sorted(fit.taken):
            term = self.terms[block]
            if not term.is_sparse:
                kept = df[self.cache.places[block]] > NEGLIGIBLE_DF
                if term.order:
                    kept = np.isin(self.cache.places[block], fit.features)
                if (block not in self.main or term.order) and not kept.any():
                    continue
                kept[0] |= not kept.any()
                term = term.only(kept)
            scale = self.cache.deviations[block] * np.sqrt(
                penalties[block] if term.penalized else 1
            )
            terms.append(replace(term, scale=float(scale)))
        # A column's terms stand together. The pairs follow, and the sparse terms come last.
        return sorted(
            terms, key=lambda term: (term.is_sparse, isinstance(term, Pair), term.columns)
        )

    def _add(self, terms: list[Term], features: list[Array], steps: list[int]) -> None:
        kinds = [
            self._kinds.setdefault((term.kind, step), len(self._kinds))
            for term, step in zip(terms, steps, strict=True)
        ]
        signs = [np.full(term.width * (not term.is_sparse), term.order) for term in terms]
        self.cache.add(features, kinds, [term.penalized for term in terms], signs)
        self.terms += terms

    def _refinements(self, taken: Collection[Addition]) -> Iterator[Addition]:
        """Yield the finer curves that a fit lacks, and the next step of every pair that it has."""
        for place, own in enumerate(self.offered):
            steps = (Addition((place,), step) for step in range(len(own.finer)))
            yield from (each for each in steps if each not in taken)
        for each in taken:
            following = replace(each, step=each.step + 1)
            is_open = len(each.columns) == 2 and following.step < len(WAVES)
            if is_open and following not in taken and self._products(following):
                yield following

    def _fine_pairs(self, fit: TermFit) -> Iterator[Addition]:
        """Yield the finer pairs of important columns that are closely related.

        Their own curves can mimic a broad pair, and so hide it, as those of a coast's latitude and
        longitude do.
        """
        for columns in combinations(sorted(self.by_importance(fit)[:MOST_FINELY_SCREENED]), 2):
            one, other = (self._margin_at(place, step=0)[0] for place in columns)
            is_related = (one @ other) ** 2 > RELATED**2 * (one @ one) * (other @ other)
            if is_related and self._products(finer := Addition(columns, step=1)):
                yield finer

    def _beyond_the_main_terms(self, curve: Addition) -> Array:
        """Return, by bin, the part of a finer curve's waves that the main terms cannot mimic."""
        if curve not in self._residues:
            (place,) = curve.columns
            bins = self._bins_of(place)
            own = [block for block in self.main if self.terms[block].columns == curve.columns]
            features = np.concatenate([self.cache.places[block] for block in own])
            main = self.cache.x[np.ix_(features, bins.middles)]
            main = np.vstack([np.ones(len(bins.sizes)), main])
            waves = self._term(curve).encode({place: self.sample.values[place][bins.middles]})
            weighted = main * bins.sizes
            gram = weighted @ main.T + 1e-5 * len(self.sample) * np.eye(len(main))
            self._residues[curve] = waves - np.linalg.solve(gram, weighted @ waves.T).T @ main
        return self._residues[curve]

    def _bins_of(self, place: int) -> screening.Bins:
        if place not in self._bins:
            self._bins[place] = screening.Bins.of(self.sample.values[place])
        return self._bins[place]

    def _width(self, addition: Addition) -> int:
        is_pair = len(addition.columns) == 2
        return len(self._products(addition)) if is_pair else self._term(addition).width

    def _evidence(self, addition: Addition, fit: TermFit) -> float:
        if len(addition.columns) == 1:
            bins = self._bins_of(addition.columns[0])
            residues = self._beyond_the_main_terms(addition)
            return max(bins.evidence(residues, gradients) for gradients in fit.gradients)
        first, second = (self._margin_at(place, addition.step) for place in addition.columns)
        chosen = tuple(np.transpose(self._products(addition)))
        by_target = (screening.products(first, second, gradients) for gradients in fit.gradients)
        return max(screening.evidence(sums[chosen], noise[chosen]) for sums, noise in by_target)

    def _evidence_of_pairs(self, fit: TermFit) -> dict[Addition, float]:
        places = self._screened(fit)
        if len(places) < 2:
            return {}
        margins = [self._margin_at(place, step=0) for place in places]
        starts = np.cumsum([0, *map(len, margins[:-1])])
        functions = np.vstack(margins)
        by_target = [screening.evidence_of_pairs(functions, starts, each) for each in fit.gradients]
        evidence = np.max(by_target, axis=0)
        return {
            Addition((places[one], places[other]), 0): float(evidence[one, other])
            for one, other in zip(*np.triu_indices(len(places), 1), strict=True)
        }

    def by_importance(self, fit: TermFit) -> list[int]:
        """Return the columns that can join a pair, by the size of their own effects."""
        sizes = np.zeros(len(self.offered))
        by_block = fit.blocks.sums(np.square(fit.theta).sum(axis=0))
        for block in fit.taken:
            term = self.terms[block]
            if len(term.columns) == 1:  # a sparse block is not scaled to a total variance of 1
                sizes[term.columns[0]] += by_block[block] / (term.width if term.is_sparse else 1)
        return [int(place) for place in np.argsort(-sizes) if self.offered[place].margin]

    def _screened(self, fit: TermFit) -> list[int]:
        """Return the columns among which pairs are sought."""
        ranked = self.by_importance(fit)
        widths = np.cumsum([self._size(place, step=0) for place in ranked])
        return sorted(ranked[: int((widths <= MOST_SCREENED).sum())])

    def margin(self, place: int) -> Margin:
        """Return the functions with which a column joins a pair."""
        margin = self.offered[place].margin
        assert margin is not None
        return margin

    def _size(self, place: int, step: int) -> int:
        term = self.margin(place).term
        return min((LEVELS if isinstance(term, Levels) else WAVES)[step], term.width)

    def _margin_at(self, place: int, step: int) -> Array:
        if place not in self._functions:
            functions = self.margin(place).encode(self.sample.values)
            self._functions[place] = functions.astype(self.cache.x.dtype)
        return self._functions[place][: self._size(place, step)]

    def _products(self, pair: Addition) -> list[tuple[int, int]]:
        """Return the products that a pair has at its step, and had not at the one before."""
        rows, columns = (self._size(place, pair.step) for place in pair.columns)
        inner_rows, inner_columns = (
            self._size(place, pair.step - 1) if pair.step else 0 for place in pair.columns
        )
        every = product(range(rows), range(columns))
        return [
            (row, column) for row, column in every if row >= inner_rows or column >= inner_columns
        ]

    def _term(self, addition: Addition) -> Term:
        if len(addition.columns) == 1:
            return self.offered[addition.columns[0]].finer[addition.step]
        one, other = addition.columns
        name = f"{self.columns[one].label} × {self.columns[other].label}"
        pair = Pair(
            name=name + FINENESS[addition.step],
            columns=addition.columns,
            first=self.margin(one),
            second=self.margin(other),
            products=self._products(addition),
        )
        if self.orders.keys().isdisjoint(pair.columns):
            return pair
        sizes = [self._size(place, addition.step) for place in pair.columns]
        return ordered_pair(pair, sizes, self.orders, self.sample.values)

    def _features(self, term: Term, addition: Addition) -> Array:
        if isinstance(term, Pair) and not term.order:
            return term.multiplied(
                *(self._margin_at(place, addition.step) for place in term.columns)
            )
        return term.encode(self.sample.values)
