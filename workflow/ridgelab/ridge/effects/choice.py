"""The step that chooses a design's terms and their penalties."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from ridgelab.data.column import FAR, Numbers
from ridgelab.data.dataset import Dataset
from ridgelab.data.design import Design, Tuning
from ridgelab.data.features.candidates import Candidates, candidates, held
from ridgelab.data.features.seasons import with_seasons
from ridgelab.data.predictors import predictors_named
from ridgelab.errors import InputError
from ridgelab.notes import Note, note
from ridgelab.ridge.effects.comparison import Judge
from ridgelab.ridge.effects.families import better_family, with_estimated_family
from ridgelab.ridge.effects.growth import Addition, Growth
from ridgelab.ridge.effects.pool import Pool
from ridgelab.ridge.effects.search import Model, Search, terms_of
from ridgelab.vocabulary import setting

MOST_COLUMNS = 400
MOST_FEATURES = 3000
"""Beyond so many columns, or features of the line, there is no room for curves."""

FEWEST_ROWS = 20


@dataclass(frozen=True)
class Effects:
    """The settings that the choice depends on."""

    effects: Literal["linear", "curves", "pairs", "auto"]
    linear: list[str]
    pairs: Literal["auto"] | list[tuple[str, str]]

    estimates_family: bool
    suggests_family: bool
    may_take_log: bool
    counts: bool
    intercept: bool
    standardize: bool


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

    smooth = with_seasons(line)
    pool = Pool.of(replace(data, design=smooth))
    linear = predictors_named("ridge.linear", wanted.linear, line.columns, line.sources)
    columns = list(smooth.columns)
    offered = candidates(columns, pool.values, linear, free=_unpenalised(line))
    growth = Growth(pool, columns, offered, wanted.intercept)
    named_pairs = _named_pairs(wanted, smooth, offered)

    judge = Judge(pool, data.family, logged=line.outcome.log)
    search = Search(pool, judge, wanted.intercept, wanted.counts)
    scales = [line.outcome.log]
    if wanted.may_take_log and data.family.is_quadratic and _may_be_logged(data, pool):
        scales.append(True)

    def best_of(models: list[Model]) -> Model:
        """The first is the simplest."""
        best = models[0]
        for model in models[1:]:
            added = len(model.ensemble.whole.features) - len(best.ensemble.whole.features)
            if judge.is_clearly_better(best.losses, model.losses, added > len(pool)):
                best = model
        return best

    def cautious(model: Model) -> Model:
        return search.cautious(model) if data.units.together else model

    tried: dict[str, Model] = {}
    if wanted.effects == "auto" and not named_pairs:
        values = Pool.of(data).values
        lines = [search.line(line, values, wanted.standardize, log) for log in scales]
        tried["line"] = best_of([cautious(each) for each in lines])

    main_terms = best_of([search.curves(growth, named_pairs, log) for log in scales])
    curves = search.grown(growth, main_terms, new_pairs=False)
    if wanted.effects == "curves" or wanted.pairs != "auto":
        tried["pairs" if named_pairs else "curves"] = cautious(curves)
    else:
        pairs = search.grown(growth, curves, new_pairs=True)
        if wanted.effects == "auto" or not pairs.has_pairs:
            tried["curves"] = cautious(curves)
        if pairs.has_pairs:
            tried["pairs"] = cautious(pairs)

    chosen = best_of(list(tried.values()))
    notes = [_comparison(data, pool, tried, chosen)]
    if chosen.log and not line.outcome.log:
        notes.append(note("log_chosen", targets=list(line.targets)))
    if wanted.suggests_family and data.family.is_quadratic and len(line.targets) == 1:
        model = chosen if chosen is tried.get("line") else main_terms
        notes += better_family(search, model, line.targets[0])
    if chosen is tried.get("line"):
        return _as_line(line, chosen.log, notes)
    return replace(
        smooth,
        terms=terms_of(growth, chosen.ensemble.whole, chosen.taken[0]),
        outcome=replace(line.outcome, log=chosen.log),
        truth=None,
        tuning=Tuning(optimism=search.optimism(chosen)),
        choice=notes,
        notes=[each for each in line.notes if each.code not in OF_THE_LINE],
    )


OF_THE_LINE = ("categories", "rare_levels", "dates")
"""The notes that describe the linear terms."""


def _obstacle(data: Dataset) -> str | None:
    """Say what a table lacks for curves, if anything."""
    design = data.design
    rows = int((data.parts >= 0).sum())
    if len(design.columns) > MOST_COLUMNS or len(design.features) > MOST_FEATURES:
        return f"at most {MOST_COLUMNS:,} columns and {MOST_FEATURES:,} levels"
    if rows < FEWEST_ROWS:
        return f"at least {FEWEST_ROWS} training rows"
    if len(np.unique(data.parts[data.parts >= 0])) < 2:
        return "at least two folds"
    return None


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
