"""What the owner of a table should hear about its columns: one by one, and in a few notes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ridgelab.design.design import Account
from ridgelab.design.encoding import MOST_DECLARED_LEVELS, Seen, meant_as
from ridgelab.design.linear_terms import linear_width
from ridgelab.design.selection import Selection
from ridgelab.design.terms.words import Words
from ridgelab.errors import Note, listed, note, warning
from ridgelab.reading import footers
from ridgelab.reading.cells import folded
from ridgelab.reading.column import Column
from ridgelab.reading.columns.column_types import CATEGORY, DATE, LEFT_OUT, Reason
from ridgelab.reading.columns.dates import SURELY_PAST, USUAL_CENTURY
from ridgelab.reading.columns.survey import Field, Survey
from ridgelab.wording import setting

MOST_COMPARED = 50
"""Among more levels than this, some resemble each other by chance."""

MOST_SHOWN = 5

NOTICEABLE = 0.05
"""The share of the training rows that discarded levels must have to be worth a warning."""


@dataclass(frozen=True)
class ColumnReport:
    """Describes a table's columns, once their features are settled."""

    survey: Survey
    chosen: Selection

    columns: dict[str, list[Column]]
    """What was made of each predictor."""

    seen: dict[str, Seen]
    """What each predictor's training rows hold."""

    words: Sequence[Words] = ()
    """The terms of the columns of free text."""

    def accounts(self) -> list[Account]:
        """Return a row of the table `columns` for each column of the file."""
        return [self._account(field) for field in self.chosen.fields]

    def notes(self) -> Iterator[Note]:
        """Say which columns were left out, and how the others were encoded."""
        yield from self._left_out()
        yield from self._spellings()

        used = self._used_predictors()
        dated = [
            [field.name, field.reading.remark, self._parts(field)]
            for field in used
            if field.reading.kind == DATE
        ]
        if dated:
            yield note("dates", columns=dated)

        coded = [self.columns[field.name][0] for field in used if field.reading.kind == CATEGORY]
        if self.words:
            yield note("free_text", columns={term.name: term.width for term in self.words})
        if many := {each.name: len(each.levels or ()) for each in coded if each.has_many_levels}:
            yield note("many_levels", columns=many)
        baselines = [
            [each.name, len(each.levels), each.levels[0]]
            for each in coded
            if each.levels and not each.has_many_levels
        ]
        if baselines:
            yield note("categories", columns=baselines)
        if digested := [field.name for field in used if field.is_digested]:
            yield note("digested", columns=digested)
        if groups := [each.name for each in coded if each.is_group]:
            yield note("group_effects", column=groups[0])
        if with_rare := [field.name for field in used if self._lone_levels(field)]:
            yield note("rare_levels", columns=with_rare)

    def warnings(self) -> Iterator[Note]:
        """Say what was lost or filled, and what may be a mistake in the table."""
        yield from self._gaps()
        yield from self._suspicions()
        yield from self._labelled_totals()

        categories = [field for field in self.chosen.predictors if field.labels]
        categories = [field for field in categories if not field.reading.is_text]
        undeclared = [field for field in categories if not field.declared]
        if twins := [[field.name, *pair] for field in undeclared for pair in _twins(field)]:
            yield warning("spellings_merged", pairs=twins)
        if slips := [[field.name, *pair] for field in undeclared for pair in self._slips(field)]:
            yield warning("perhaps_misspelt", pairs=slips)
        for field in categories:
            yield from self._discarded_levels(field)

    def why_no_features(self) -> str:
        """Explain a table of which no column can predict the target."""
        reasons = {field.name: self._reason(field) for field in self.chosen.fields}
        texts = [repr(name) for name, reason in reasons.items() if reason == Reason.IDS]
        others = [repr(name) for name, reason in reasons.items() if reason not in ("", Reason.IDS)]
        sentences = ["The table has no column left to predict the target from."]
        if texts:
            sentences.append(
                f"Left out as IDs or free text, since most values differ: {listed(texts, 6)}. To "
                f"fit a level for each value of one, list it in {setting('data.categorical')}, "
                f"or for its words in {setting('data.text')}."
            )
        if others:
            sentences.append(
                f"Left out as empty, constant, row names or in {setting('data.drop')}: "
                f"{listed(others, 6)}."
            )
        if not texts:
            sentences.append("Add a column of numbers, dates or categories.")
        return " ".join(sentences)

    def _reason(self, field: Field) -> str:
        """Return why a column adds no feature, unless it is a target or the like."""
        if field.role == LEFT_OUT:
            return field.reading.reason
        if field.role != "predictor":
            return ""
        columns = self.columns[field.name]
        if not columns:
            return Reason.TOO_FEW_ROWS
        return "" if any(column.is_used for column in columns) else Reason.ONE_LEVEL

    def _used_predictors(self) -> list[Field]:
        return [field for field in self.chosen.predictors if not self._reason(field)]

    def _parts(self, field: Field) -> list[str]:
        return [column.part for column in self.columns.get(field.name, ()) if column.part]

    def _account(self, field: Field) -> Account:
        reason = self._reason(field)
        role = LEFT_OUT if reason else field.role
        words = sum(term.width for term in self.words if term.name == field.name)
        kind = "text" if field.reading.is_text else field.reading.kind
        return Account(
            column=field.name,
            role=role,
            kind="" if role in (LEFT_OUT, "ID") else kind,
            features=words + linear_width(self.columns.get(field.name, ())),
            missing=field.gaps,
            reason=reason or field.reading.reason,
            remarks=() if reason else tuple(self._remarks(field)),
        )

    def _remarks(self, field: Field) -> Iterator[Note]:
        reading = field.reading
        if reading.is_text:
            yield note("as_words")
            return
        parts = self._parts(field)
        if reading.remark or reading.unit or parts:
            yield note("how_read", remark=reading.remark, unit=reading.unit, parts=parts)

        first = next(iter(self.columns.get(field.name, ())), None)
        if first and first.has_many_levels:
            yield note("every_level", levels=len(first.levels or ()))
        elif first and first.levels and not first.part:
            yield note("level_count", levels=len(first.levels), baseline=first.levels[0])
            if not first.scaled:
                yield note("not_standardised")
        if averaged := self._averaged_levels(field):
            yield note("averaged_levels", labels=averaged[:MOST_SHOWN], count=len(averaged))

        if field.gaps and first and not self.chosen.drops_for(field):
            mean = first.mean if isinstance(first.mean, float) else None
            yield note("gaps_get_average", mean=mean, indicator=bool(first.indicator))
        elif field.gaps:
            yield note("gaps_drop_rows")
        if field.suspicion:
            yield note("suspicion", sign=field.suspicion)

    def _left_out(self) -> Iterator[Note]:
        by_reason = defaultdict(list)
        for field in self.chosen.fields:
            reason = self._reason(field)
            is_padding = reason == Reason.EMPTY and field.name.startswith("column ")
            is_index = reason == Reason.ROW_NAMES and field.name.startswith("__index_level_")
            if reason and reason != Reason.DROPPED and not (is_padding or is_index):
                by_reason[reason].append(field.name)
        for reason, names in by_reason.items():
            yield note("left_out_columns", columns=names, reason=reason)

    def _spellings(self) -> Iterator[Note]:
        by_spelling = defaultdict(list)
        for field in self.chosen.fields:
            reading = field.reading
            if (reading.remark or reading.unit) and reading.kind not in (LEFT_OUT, DATE):
                by_spelling[reading.remark, reading.unit].append(field.name)
        for (remark, unit), names in by_spelling.items():
            yield note("spelling", columns=names, remark=remark, unit=unit)
        for field in self.survey.fields:
            years = field.reading.years
            if years and not USUAL_CENTURY <= years[0] <= years[-1] <= SURELY_PAST:
                yield note("century", column=field.name, first=years[0], last=years[-1])

    def _gaps(self) -> Iterator[Note]:
        dropping: dict[str, int] = {}
        filled: dict[str, int] = {}
        for field in sorted(self.chosen.fields, key=lambda field: -field.gaps):
            if field.gaps and not (self._reason(field) or field.reading.is_text):
                is_filled = field.role == "predictor" and not self.chosen.drops_for(field)
                if not is_filled:
                    dropping[field.name] = field.gaps
                elif not self._is_tick_box(field):
                    filled[field.name] = field.gaps
        if lost := self.survey.unusable + self.chosen.dropped:
            yield warning("rows_dropped", rows=lost, total=self.survey.total, gaps=dropping)
        if filled:
            yield warning("gaps_filled", gaps=filled)

    def _is_tick_box(self, field: Field) -> bool:
        """Say whether a column has one text or none, so that a gap is its other level."""
        first = self.columns[field.name][0]
        return first.is_category and len(first.levels or ()) == 1

    def _suspicions(self) -> Iterator[Note]:
        by_sign = defaultdict(list)
        for field in self._used_predictors():
            if field.suspicion:
                by_sign[field.suspicion].append(field.name)
        for sign, names in by_sign.items():
            yield warning("perhaps_no_measurement", columns=names, sign=sign)

    def _labelled_totals(self) -> Iterator[Note]:
        """Find the labels that look like those of totals.

        A label may belong to a last row of sums, which was left out.
        """
        labels = [
            [field.name, label]
            for field in self.chosen.fields
            if not field.reading.is_text
            for label in footers.subtotal_labels(field.labels)
            if not self.survey.totals or self._is_fitted(field, label)
        ]
        if labels:
            yield warning("labelled_totals", labels=labels)

    def _is_fitted(self, field: Field, label: str) -> bool:
        columns = self.columns.get(field.name, ())
        return any(label in (column.levels or ()) or label in column.rare for column in columns)

    def _averaged_levels(self, field: Field) -> list[str]:
        """Return the labels that are predicted with their column's average effect."""
        if not field.labels or not self.columns.get(field.name):
            return []
        column = self.columns[field.name][0]
        if column.is_text or column.has_many_levels:
            return []
        trusted = {folded(level) for level in set(column.levels or ()) - set(column.rare)}
        labels = set(field.labels) - self.chosen.as_gaps
        return sorted(label for label in labels if folded(label) not in trusted)

    def _training_rows(self, field: Field) -> Counter[str]:
        """Count the rows of each level, whatever its spelling."""
        rows: Counter[str] = Counter()
        for label, count in zip(field.labels, self.seen[field.name].counts[""][0], strict=True):
            rows[folded(label)] += int(count)
        return rows

    def _lone_levels(self, field: Field) -> list[str]:
        """Return the averaged labels that have one training row or none."""
        averaged = self._averaged_levels(field)
        if not averaged:
            return []
        rows = self._training_rows(field)
        return [label for label in averaged if rows[folded(label)] <= 1]

    def _slips(self, field: Field) -> Iterator[tuple[str, str]]:
        lone = self._lone_levels(field)
        common = set(field.labels) - set(lone)
        if len(common) > MOST_COMPARED:
            return
        for label in lone[:MOST_COMPARED]:
            if meant := meant_as(label, sorted(common)):
                yield label, meant

    def _discarded_levels(self, field: Field) -> Iterator[Note]:
        """Warn of levels that have rows enough for an effect, and get none."""
        averaged = {folded(label) for label in self._averaged_levels(field)}
        if not averaged:
            return
        rows = +self._training_rows(field)
        if sum(rows[level] for level in averaged if rows[level] > 1) < NOTICEABLE * rows.total():
            return
        kept = {folded(level) for level in self.columns[field.name][0].levels or ()}
        yield warning(
            "levels_discarded",
            column=field.name,
            levels=len(rows),
            kept=len(kept),
            share=1 - sum(rows[level] for level in kept) / rows.total(),
            most=MOST_DECLARED_LEVELS,
        )


def _twins(field: Field) -> Iterator[tuple[str, str]]:
    """Yield each later spelling of a level, after its first."""
    first_spellings: dict[str, str] = {}
    for label in field.labels:
        first = first_spellings.setdefault(folded(label), label)
        if first != label:
            yield first, label
