"""Choose how the effect of a time goes on after the training rows."""

from dataclasses import replace

import numpy as np

from ridgelab.design.design import Design
from ridgelab.design.terms.curve import Curve
from ridgelab.design.terms.slope import Slope
from ridgelab.design.terms.term import Term
from ridgelab.numerics.forecast import Series
from ridgelab.numerics.rows import LARGEST, Array
from ridgelab.reading.column import Column
from ridgelab.regression.search.proposals import TermProposer
from ridgelab.regression.search.term_fit import TermFit


def continued(design: Design, proposer: TermProposer, fit: TermFit) -> Design:
    """Let each time's trend go on as it ran over the window that has forecast it best.

    The slope alone is the trend of the whole range, which a series may long have left.
    """
    columns = list(design.columns)
    for place, column in enumerate(columns):
        has_curve = any(isinstance(t, Curve) and t.columns == (place,) for t in design.terms)
        if column.is_time and has_curve:
            window = _window(place, _effects(place, proposer, fit), fit)
            columns[place] = replace(column, window=window)
    terms = [_continued(term, columns[term.columns[0]]) for term in design.terms]
    return replace(design, columns=columns, terms=terms)


def forecast_eta(proposer: TermProposer, fit: TermFit) -> Array:
    """Return a fit's η, with each trend continued after its own rows as a model's would be.

    The cached curves span the later rows too, and would fade there towards the overall slope.
    """
    eta = fit.eta.copy()
    for place, column in enumerate(proposer.columns):
        if not column.is_time:
            continue
        times = proposer.sample.values[place]
        seen = np.flatnonzero((fit.weights > 0) & ~np.isnan(times))
        seen = seen[np.argsort(times[seen])]
        if not len(seen):
            continue
        first, end = times[seen[[0, -1]]]
        is_later = times > end
        effects = _effects(place, proposer, fit)
        length = _window(place, effects, fit) * (end - first)
        for row, effect in zip(eta, effects, strict=True):
            before, last = np.interp([end - length, end], times[seen], effect[seen])
            slope = (last - before) / length if length else 0.0
            row[is_later] += last + slope * (times[is_later] - end) - effect[is_later]
    return eta


def _effects(place: int, proposer: TermProposer, fit: TermFit) -> Array:
    """Return the part of each row's η that a column's own dense terms make."""
    cache = fit.cache
    own = [block for block in fit.taken if proposer.terms[block].columns == (place,)]
    is_own = np.isin(fit.features, [at for block in own for at in cache.places[block]])
    return fit.theta[:, : len(is_own)][:, is_own] @ cache.x[fit.features[is_own]]


def _window(place: int, effects: Array, fit: TermFit) -> float:
    """Choose by a time's effect with the residuals, for the target that it moves the most."""
    target = effects.var(axis=1).argmax()
    residuals, curvatures = fit.task.loss.working_residuals(fit.eta, fit.task.y)
    values = effects[target] + residuals[target]
    series = Series.of(fit.cache.sample.values[place], values, fit.weights * curvatures[target])
    return series.best_window() if series else 1.0


def _continued(term: Term, column: Column) -> Term:
    if not column.is_time or column.extent is None:
        return term
    if isinstance(term, Curve):
        return replace(term, window=column.window)
    if isinstance(term, Slope) and term.penalized:
        first, last = column.extent
        return replace(term, bounds=(first, LARGEST if column.window else last))
    return term
