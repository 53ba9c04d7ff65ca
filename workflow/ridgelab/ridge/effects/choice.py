"""The step that chooses a design's terms and their penalties."""

from dataclasses import replace

import numpy as np

from ridgelab.data.column import FAR, Numbers
from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Design, Tuning
from ridgelab.data.features.candidates import held
from ridgelab.data.terms.many_levels import ManyLevels
from ridgelab.data.terms.term import Term
from ridgelab.errors import InputError
from ridgelab.notes import Note, note
from ridgelab.ridge.effects.families import better_family, with_estimated_family
from ridgelab.ridge.effects.pool import Pool
from ridgelab.ridge.effects.search import Model, terms_of
from ridgelab.ridge.effects.settings import Effects
from ridgelab.ridge.effects.sparse_terms import SparseFit
from ridgelab.ridge.effects.trial import Trial
from ridgelab.vocabulary import setting

MOST_COLUMNS = 400
MOST_FEATURES = 3000
"""Beyond so many columns, or features of the line, there is no room for curves."""

FEWEST_ROWS = 20


def choose(data: Dataset, wanted: Effects) -> Design:
    """Return the design that predicts best, of those that `wanted` allows."""
    if wanted.estimates_family:
        data = replace(
            data, design=with_estimated_family(data, wanted.intercept, wanted.standardize)
        )
    line = data.design
    if wanted.effects == "linear":
        return line
    if obstacle := _obstacle(data):
        if wanted.effects != "auto" or wanted.pairs != "auto":
            raise InputError(
                f"Curves and pairs need {obstacle}. Set {setting('ridge.effects')} to linear."
            )
        return _as_line(line, line.outcome.log, [note("only_the_line", obstacle=obstacle)])

    trial = Trial.of(data, wanted, sparse=[term for term in line.terms if term.is_sparse])
    if codes := trial.codes():
        trial = Trial.of(data, wanted, sparse=[*trial.sparse, *codes])
    return _with_sparse_terms(trial) if trial.sparse else _dense(trial)


def _dense(trial: Trial) -> Design:
    """Take the simplest of the line, curves and pairs that is not clearly beaten."""
    data = trial.data
    wanted = trial.wanted
    line = data.design
    search = trial.search

    tried: dict[str, Model] = {}
    if wanted.effects == "auto" and not trial.named_pairs:
        values = Pool.of(data).values
        lines = [search.line(line, values, wanted.standardize, log) for log in trial.scales]
        tried["line"] = trial.best_of([trial.cautious(each) for each in lines])
    tried |= trial.grown()

    chosen = trial.best_of(list(tried.values()))
    is_line = chosen is tried.get("line")
    notes = [_comparison(data, search.pool, tried, chosen), *_on_the_scale(line, chosen.log)]
    if wanted.suggests_family and data.family.is_quadratic and len(line.targets) == 1:
        notes += better_family(search, chosen if is_line else trial.main_terms, line.targets[0])
    if is_line:
        return _as_line(line, chosen.log, notes)
    terms = terms_of(trial.growth, chosen.ensemble.whole, chosen.taken[0])
    return _tuned(trial.design, terms, chosen.log, search.optimism(chosen), notes)


def _with_sparse_terms(trial: Trial) -> Design:
    """Choose the dense terms on what the sparse ones leave, and then tune those again."""
    data = trial.data
    (log,) = trial.scales
    fit = trial.first_fit
    assert fit is not None
    optimism = 1.0
    others = None
    if trial.growth.main:
        chosen = trial.best_of(list(trial.grown().values()))
        dense = terms_of(trial.growth, chosen.ensemble.whole, chosen.taken[0])
        terms = [*dense, *(term for term in fit.terms if term.is_sparse)]
        design = replace(trial.design, terms=terms, outcome=fit.design.outcome)
        fit = SparseFit.of(data, design, trial.wanted.intercept, trial.wanted.counts)
        optimism = trial.search.optimism(chosen)
        others = "curves pairs" if chosen.has_pairs else "curves"

    terms = fit.with_words_by_folds(data.units.ordered).terms
    levels = [term for term in terms if isinstance(term, ManyLevels)]
    has_words = len(levels) < len(trial.sparse)
    notes = [note("sparse_terms", levels=bool(levels), words=has_words, others=others)]
    if codes := {term.name: term.width for term in levels if term.codes is not None}:
        notes.append(note("taken_as_codes", columns=codes))
    return _tuned(trial.design, terms, log, optimism, [*notes, *_on_the_scale(data.design, log)])


def _on_the_scale(line: Design, log: bool) -> list[Note]:
    is_chosen = log and not line.outcome.log
    return [note("log_chosen", targets=list(line.targets))] if is_chosen else []


def _tuned(
    design: Design, terms: list[Term], log: bool, optimism: float, notes: list[Note]
) -> Design:
    return replace(
        design,
        terms=terms,
        outcome=replace(design.outcome, log=log),
        truth=None,
        tuning=Tuning(optimism),
        choice=notes,
        notes=[each for each in design.notes if each.code not in OF_THE_LINE],
    )


OF_THE_LINE = ("categories", "rare_levels", "dates")
"""The notes that describe the linear terms."""


def _obstacle(data: Dataset) -> str | None:
    """Say what a table lacks for curves, if anything."""
    design = data.design
    rows = int((data.parts >= 0).sum())
    width = sum(term.width for term in design.terms if not term.is_sparse)
    if len(design.columns) > MOST_COLUMNS or width > MOST_FEATURES or design.is_large:
        return f"at most {MOST_COLUMNS:,} columns and {MOST_FEATURES:,} levels"
    if design.operator is not None:
        return "a penalty with no operator L"
    if rows < FEWEST_ROWS:
        return f"at least {FEWEST_ROWS} training rows"
    if len(np.unique(data.parts[data.parts >= 0])) < 2:
        return "at least two folds"
    return None


def _comparison(data: Dataset, pool: Pool, tried: dict[str, Model], chosen: Model) -> Note:
    deviances = {name: float(model.losses.sum(axis=1)[0]) for name, model in tried.items()}
    is_rmse = data.family.is_quadratic
    return note(
        "effects_chosen",
        chosen=next(name for name, model in tried.items() if model is chosen),
        errors={name: value**0.5 if is_rmse else value for name, value in deviances.items()},
        measure="RMSE" if is_rmse else "mean deviance",
        log=data.design.outcome.log,
        rows=len(pool.tested),
    )


def _as_line(line: Design, log: bool, notes: list[Note]) -> Design:
    """Return the linear design, whose slopes stay level far outside the training range."""
    design = replace(line, outcome=replace(line.outcome, log=log), choice=notes)
    if isinstance(line.columns, Numbers):
        return design
    return replace(
        design,
        terms=[held(term, line.columns[term.columns[0]], reach=FAR) for term in line.terms],
        slots=line.slots or list(range(len(line.columns))),
        truth=None if log else line.truth,
    )
