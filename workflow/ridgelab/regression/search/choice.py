"""The step that chooses a design's terms, their penalties, and the family's parameters."""

from dataclasses import asdict, replace

from scipy import special

from ridgelab.design.candidates import held
from ridgelab.design.dataset import Dataset
from ridgelab.design.design import Design, Outcome
from ridgelab.design.orders import with_orders
from ridgelab.design.terms.many_levels import ManyLevels
from ridgelab.design.terms.remainder import Remainder
from ridgelab.design.terms.term import Term
from ridgelab.errors import InputError, Note, note, warning
from ridgelab.numerics.folds import folds_in
from ridgelab.numerics.spread import differs_somewhere
from ridgelab.reading.column import FAR, Numbers
from ridgelab.regression.families.family import Family
from ridgelab.regression.search.remainder_search import with_remainder
from ridgelab.regression.search.row_sample import RowSample
from ridgelab.regression.search.term_search import Effects, TermSearch
from ridgelab.regression.search.trends import continued
from ridgelab.regression.search.trials import (
    ModelComparison,
    ModelTrials,
    TriedModel,
    simplest_of_the_best,
)
from ridgelab.wording import setting

WIDEST_PILOT = 3000
"""A family's parameters are chosen at a linear fit of up to so many features, or else at the mean.
"""

MOST_PILOTS = 6
NARROWED = 0.7
"""A robust fit is made again if it shows that the errors' scale is this share of what it took."""


def with_estimated_family(data: Dataset, intercept: bool, standardize: bool) -> Design:
    """Choose the family's parameters, at the means of a linear fit under its default ones."""
    design = data.design
    sample = RowSample.of(data)
    rows = sample.targets[0], sample.weights, sample.offsets
    family = data.family
    eta = family.level(sample.targets, sample.weights, sample.offsets) + sample.offsets
    if family.is_robust or not _has_a_pilot(design):
        family = family.estimated(eta, *rows)
    for _ in range(MOST_PILOTS * _has_a_pilot(design)):
        trials = ModelTrials(ModelComparison(sample, family, logged=False), intercept, counts=False)
        pilot = trials.of_line(design, sample.values, standardize, log=False)
        if not family.is_robust:
            family = family.estimated(pilot.whole.eta[0], *rows)
            break
        before, family = family, _with_its_scale(pilot)
        if not _has_narrowed(before, family):
            break
    return replace(design, outcome=replace(design.outcome, family=family))


def _has_a_pilot(design: Design) -> bool:
    """Say whether a line can be tried. Sparse terms are worth that only for a robust scale."""
    if design.is_sparse and not design.outcome.family.is_robust:
        return False
    dense = sum(term.width for term in design.terms if not (term.is_sparse or design.matrix))
    return dense <= WIDEST_PILOT and bool(design.penalized.any())


def _with_its_scale(model: TriedModel) -> Family:
    """Take a robust family's scale from a model's errors out of sample, which no width shrinks."""
    sample = model.comparison.sample
    rows = sample.tested
    given = sample.targets[0, rows], sample.weights[rows], sample.offsets[rows]
    return model.comparison.family.estimated(model.held_out[0], *given)


def _has_narrowed(before: Family, after: Family) -> bool:
    return after.unit < NARROWED * before.unit


MOST_COLUMNS = 1000
FEW_COLUMNS = 400
MOST_FEATURES = 3000
"""Each term's penalty takes time to settle. So a line of over FEW_COLUMNS has room for curves only
up to MOST_COLUMNS dense features, and any other up to this many."""

FEWEST_ROWS = 20
"""With fewer training rows, the folds cannot tell a curve from a line."""


def choose(data: Dataset, wanted: Effects) -> Design:
    """Return the design that predicts best, of those that `wanted` allows."""
    line = with_orders(data.design, wanted.orders(data.design))
    data = replace(data, design=line)
    if not wanted.estimates_family:
        return _chosen(data, wanted)
    line = with_estimated_family(data, wanted.intercept, wanted.standardize)
    design = _chosen(replace(data, design=line), wanted)
    if _has_narrowed(line.outcome.family, design.outcome.family):
        design = _chosen(replace(data, design=replace(line, outcome=design.outcome)), wanted)
    estimated = note("family_estimated", parameters=asdict(design.outcome.family))
    return replace(design, notes=[*design.notes, estimated])


def _chosen(data: Dataset, wanted: Effects) -> Design:
    line = data.design
    if wanted.effects == "linear":
        return line
    if obstacle := _obstacle(data):
        if wanted.effects != "auto" or wanted.pairs != "auto":
            raise InputError(
                f"Curves and pairs need {obstacle}. Set {setting('ridge.effects')} to linear."
            )
        say = warning if _is_too_wide(line) else note
        return as_line(line, line.outcome, [say("only_the_line", obstacle=obstacle)])

    search = TermSearch.of(data, wanted, codes=[])
    if codes := search.codes():
        search = TermSearch.of(data, wanted, codes)
    return _best_design(search)


def searches(data: Dataset, wanted: Effects | None) -> bool:
    """Say whether `choose` would search among terms, and not just keep the line."""
    return wanted is not None and wanted.effects != "linear" and not _obstacle(data)


def _best_design(search: TermSearch) -> Design:
    """Take the simplest of the line, curves and pairs that is not clearly beaten.

    The line has one penalty for all its features, which suits neither sparse terms nor groups.
    """
    wanted = search.wanted
    line = search.data.design
    is_sparse = any(term.is_sparse for term in search.proposer.terms)
    tried = {}
    if wanted.effects == "auto" and not (search.named_pairs or is_sparse or line.has_group_effects):
        tried["line"] = search.line()
    curved = search.models()
    tried |= curved
    chosen = simplest_of_the_best(list(tried.values()))
    richer = simplest_of_the_best(list(curved.values()))
    if chosen is tried.get("line") and richer.gain_over(chosen) > 0 and _is_off_somewhere(chosen):
        chosen = richer
    if is_sparse:
        chosen = richer = search.with_sparse_penalties(chosen)
    remainder: list[Remainder] = []
    if wanted.may_have_remainder:
        base = richer if chosen is tried.get("line") else chosen
        if found := with_remainder(search.proposer, base, rival=chosen):
            chosen, *remainder = found
            kind = "pairs" if search.proposer.has_pairs(base.whole) else "curves"
            tried[f"{kind}_remainder"] = chosen
    is_line = chosen is tried.get("line")

    terms = list(line.terms) if is_line else search.proposer.terms_of(chosen.whole)
    notes = _on_sparse_terms(terms) if is_sparse else [_on_the_trial(tried, chosen)]
    notes += [note("remainder", share=t.share, drivers=t.drivers, df=t.df) for t in remainder]
    terms = sorted([*terms, *remainder], key=lambda term: term.is_sparse)
    outcome = replace(line.outcome, family=chosen.comparison.family, log=chosen.log)
    if outcome != line.outcome:
        outcome = replace(outcome, is_chosen=True)
        notes.append(_on_the_scale(outcome, list(line.targets)))
    if outcome.family.is_robust and wanted.estimates_family:
        outcome = replace(outcome, family=_with_its_scale(chosen))
    if is_line:
        return as_line(line, outcome, notes)
    design = replace(
        search.design,
        terms=terms,
        outcome=outcome,
        truth=None,
        choice=notes,
        notes=[each for each in search.design.notes if each.code not in OF_THE_LINE],
    )
    return continued(design, search.proposer, chosen.whole)


OFF_BY = 0.1
FALSE_ALARMS = 0.1
RANGES = 10
"""A line is off if some rows' mean error is this share of a deviation, so clearly that chance would
show that in this share of the tables. A column has about so many ranges to try."""


def _is_off_somewhere(line: TriedModel) -> bool:
    """Say whether a line is wrong on average in some range, though that costs it little in all."""
    values = line.comparison.sample.values
    bar = -special.ndtri(FALSE_ALARMS / 2 / (RANGES * len(values)))
    by_target = line.whole.gradients
    return any(differs_somewhere(values, own, OFF_BY * own.std(), bar) for own in by_target)


def _on_the_scale(outcome: Outcome, targets: list[str]) -> Note:
    if outcome.log:
        return note("log_chosen", targets=targets)
    return note("family_chosen", target=targets[0], family=outcome.family.name)


def _on_sparse_terms(terms: list[Term]) -> list[Note]:
    levels = [term for term in terms if isinstance(term, ManyLevels)]
    dense = [term for term in terms if not term.is_sparse]
    has_words = len(levels) + len(dense) < len(terms)
    has_pairs = any(len(term.columns) > 1 for term in dense)
    others = "curves pairs" if has_pairs else "curves" if dense else None
    notes = [note("sparse_terms", levels=bool(levels), words=has_words, others=others)]
    if codes := {term.name: term.width for term in levels if term.codes is not None}:
        notes.append(note("taken_as_codes", columns=codes))
    return notes


OF_THE_LINE = ("categories", "rare_levels", "dates")
"""The notes that describe the linear terms."""


def _is_too_wide(line: Design) -> bool:
    width = sum(term.width for term in line.terms if not term.is_sparse)
    most = MOST_FEATURES if len(line.columns) <= FEW_COLUMNS else MOST_COLUMNS
    return max(width, len(line.columns)) > most or line.is_large


def _obstacle(data: Dataset) -> str | None:
    """Say what a table lacks for curves, if anything."""
    design = data.design
    rows = int((data.parts >= 0).sum())
    if _is_too_wide(design):
        return f"at most {MOST_COLUMNS:,} features, or {MOST_FEATURES:,} from {FEW_COLUMNS} columns"
    if design.operator is not None:
        return "a penalty with no operator L"
    if rows < FEWEST_ROWS:
        return f"at least {FEWEST_ROWS} training rows"
    if len(folds_in(data.parts)) < 2:
        return "at least two folds"
    return None


def _on_the_trial(tried: dict[str, TriedModel], chosen: TriedModel) -> Note:
    deviances = {name: float(model.losses.sum(axis=1)[0]) for name, model in tried.items()}
    is_rmse = chosen.comparison.family.is_quadratic
    return note(
        "effects_chosen",
        chosen=next(name for name, model in tried.items() if model is chosen),
        errors={name: value**0.5 if is_rmse else value for name, value in deviances.items()},
        measure="RMSE" if is_rmse else "mean deviance",
        rows=chosen.losses.shape[1],
    )


def as_line(line: Design, outcome: Outcome, notes: list[Note]) -> Design:
    """Return the linear design, whose slopes stay level far outside the training range."""
    design = replace(line, outcome=outcome, choice=notes)
    if isinstance(line.columns, Numbers):
        return design
    return replace(
        design,
        terms=[held(term, line.columns[term.columns[0]], reach=FAR) for term in line.terms],
        slots=line.slots or list(range(len(line.columns))),
        truth=None if outcome.log or outcome.is_chosen else line.truth,
    )
